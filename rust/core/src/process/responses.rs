//! Impulse responses and variance shares, as `[horizon][response][shock]`.

use super::{Process, require_finite};
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::vector::dot;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shock {
    /// One unit of one noise term, and none of the others.
    Unit,
    /// One standard deviation of a shock that moves only its own series and later ones on impact.
    Cholesky,
    /// One standard deviation of a noise term, with the others at their conditional means.
    Generalized,
}

/// A table that can be read off any process, so that bands can be drawn round it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Response {
    /// Horizons `0..=steps`.
    Impulse { steps: usize, shock: Shock, cumulative: bool },
    /// Each Cholesky shock's share of the variance of forecasts `1..=steps` ahead.
    VarianceShares { steps: usize },
}

impl Response {
    pub fn horizons(self) -> usize {
        match self {
            Self::Impulse { steps, .. } => steps + 1,
            Self::VarianceShares { steps } => steps,
        }
    }

    pub fn of(self, process: &Process) -> Result<Vec<f64>> {
        let k = process.k();
        match self {
            Self::Impulse { steps, shock, cumulative } => {
                let mut values = process.response_to(&impact(process, shock)?, steps)?;
                if cumulative {
                    accumulate(&mut values, k * k);
                }
                Ok(values)
            }
            Self::VarianceShares { steps } => {
                let mut values = process.response_to(&process.noise_root()?, steps - 1)?;
                values.iter_mut().for_each(|value| *value *= *value);
                accumulate(&mut values, k * k);
                for row in values.chunks_mut(k) {
                    let total: f64 = row.iter().sum();
                    row.iter_mut().for_each(|value| *value /= total);
                }
                require_finite(&values)?;
                Ok(values)
            }
        }
    }
}

impl Process {
    /// The variances, `[step][series]`, that future noise adds to forecasts `1..=steps` ahead.
    pub fn forecast_variances(&self, steps: usize) -> Result<Vec<f64>> {
        let root = crate::linalg::semidefinite_root(&self.noise_cov);
        let responses = self.response_to(&root, steps - 1)?;
        let mut variances: Vec<f64> = responses.chunks(self.k()).map(|row| dot(row, row)).collect();
        accumulate(&mut variances, self.k());
        require_finite(&variances)?;
        Ok(variances)
    }
}

fn impact(process: &Process, shock: Shock) -> Result<Matrix> {
    let (k, cov) = (process.k(), &process.noise_cov);
    match shock {
        Shock::Unit => Ok(Matrix::identity(k)),
        Shock::Cholesky => process.noise_root(),
        Shock::Generalized => {
            process.noise_root().map(|_| Matrix::from_fn(k, k, |i, j| cov[(i, j)] / cov[(j, j)].sqrt()))
        }
    }
}

/// Running totals of consecutive blocks.
fn accumulate(values: &mut [f64], block: usize) {
    for i in block..values.len() {
        values[i] += values[i - block];
    }
}
