//! The Wald test with White's covariance (HC1), which allows the noise variance to change.

use super::{Comparison, Outcome, Statistic};
use crate::linalg::vector::dot;
use crate::linalg::{self, Matrix};
use crate::moments::Design;
use crate::{Error, Result, exec, limits};

/// `design` is the one whose factor the comparison was made from.
pub fn robust_wald(comparison: &Comparison, design: &Design, statistic: Statistic) -> Result<Outcome> {
    let df = comparison.gain.values().len();
    limits::check_dimension("the robust covariance", df)?;
    let scores =
        score_covariance(comparison, design)?.scaled(comparison.nobs() as f64 / comparison.residual_df());
    let root = linalg::cholesky(scores).filter(|_| df < comparison.nobs()).ok_or_else(|| {
        Error::data(format!(
            "too few rows for a robust test of {df} coefficients; test fewer, or pass robust=False"
        ))
    })?;
    let mut whitened = comparison.gain.values().to_vec();
    root.forward_substitute(&mut whitened);
    let wald = dot(&whitened, &whitened);
    Ok(match statistic {
        Statistic::F => Outcome::f(wald / df as f64, df, comparison.residual_df()),
        _ => Outcome::chi_squared(wald, df),
    })
}

/// `sum_t (e[t] (x) u[t]) (e[t] (x) u[t])'`, for the whitened residuals `e` and tested variables `u`.
fn score_covariance(comparison: &Comparison, design: &Design) -> Result<Matrix> {
    let (factor, tested, df) = (&comparison.factor, comparison.gain.cols(), comparison.gain.values().len());
    let (size, means) = (factor.size(), factor.means());
    let whitener = factor.lower.view().invert_lower().into_block(comparison.kept..size, 0..size);
    let blocks: Vec<_> = design.runs().into_iter().flat_map(|run| exec::chunks(run, 256)).collect();
    let flops = factor.nobs * (size * (20 + 2 * whitener.rows()) + df * df);
    let parts = exec::map(blocks.chunks(blocks.len().div_ceil(8)), flops, |blocks| {
        let mut sum = Matrix::zeros(df, df);
        for rows in blocks {
            exec::checkpoint()?;
            let mut centred = Matrix::zeros(size, rows.len());
            for (i, &variable) in comparison.variables.iter().enumerate() {
                let values = design.variable(variable, rows.clone());
                centred.row_mut(i).iter_mut().zip(values).for_each(|(slot, value)| *slot = value - means[i]);
            }
            let white = whitener.times(&centred);
            let scores = Matrix::from_fn(df, rows.len(), |i, t| {
                white[(tested + i / tested, t)] * white[(i % tested, t)]
            });
            sum.add_scaled(1.0, &scores.view().gram());
        }
        Ok(sum)
    })?;
    let mut total = Matrix::zeros(df, df);
    parts.iter().for_each(|part| total.add_scaled(1.0, part));
    Ok(total)
}
