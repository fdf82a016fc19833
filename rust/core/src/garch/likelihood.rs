//! Minus the log-likelihood and its gradient: the filter forwards, then its adjoint backwards.
//!
//! The adjoint `a[t]` is the derivative by `h[t]` with its effect on later rows, so the derivative by a
//! coefficient is the sum of `a` times what the coefficient multiplies.

use super::law::Law;
use super::pieces::Piece;
use super::{Model, Spec};
use crate::linalg::LogProduct;
use crate::linalg::vector::vectorized;
use crate::moments::summarize;
use crate::rows::Rows;
use crate::{Error, Result, exec};

/// The cost of a row's forward and backward steps, which wait for each other, in operations at vector speed.
pub const ROW_FLOPS: usize = 250;

/// The likelihood of a series in standard units, in which its mean square is 1.
pub struct Likelihood {
    pub spec: Spec,
    /// `(data - center) / scale`, from the first observed value to the last.
    pub y: Vec<f64>,
    pub center: f64,
    pub scale: f64,
    pub nobs: usize,
    variances: Vec<f64>,
}

impl Likelihood {
    pub fn new(data: &[f64], spec: Spec) -> Result<Self> {
        let summary = summarize(Rows::single(data))?[0];
        let (nobs, needed) = (summary.observed, 2 * spec.npar() + 1);
        if nobs < needed {
            return Err(Error::data(format!(
                "GARCH({}, {}) needs {needed} observed values, and there are {nobs}; use a lower order or \
                 bring more data",
                spec.alphas, spec.betas
            )));
        }
        if summary.spread <= 4.0 * f64::EPSILON * summary.mean.abs() {
            return Err(Error::constant(0));
        }
        summary.check_range(0)?;
        let (center, gain) = (if spec.has_mean { summary.mean } else { 0.0 }, summary.gain());
        let span = Rows::single(data).observed_span();
        let mut y: Vec<f64> = data[span].iter().map(|value| (value - center) * gain).collect();
        let size = (y.iter().filter(|y| !y.is_nan()).map(|y| y * y).sum::<f64>() / nobs as f64).sqrt();
        y.iter_mut().for_each(|y| *y /= size);
        Ok(Self { spec, variances: vec![0.0; y.len()], y, center, scale: size / gain, nobs })
    }

    /// The likelihood of the first rows, in the same units.
    pub fn head(&self, rows: usize) -> Self {
        let y = self.y[..rows].to_vec();
        Self { nobs: y.iter().filter(|y| !y.is_nan()).count(), y, variances: vec![0.0; rows], ..*self }
    }

    /// The model, which starts from the mean squared error.
    pub fn model(&self, params: &[f64]) -> Model {
        let mean = if self.spec.has_mean { params[0] } else { 0.0 };
        self.spec.model(params, 1.0 + mean * mean)
    }

    pub fn has_gaps(&self) -> bool {
        self.nobs < self.y.len()
    }

    /// `None` if a variance is not positive.
    pub fn evaluate(&mut self, params: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        let (model, spec, nobs) = (self.model(params), self.spec, self.nobs as f64);
        let law = Law::new(model.nu);
        let pieces = Piece::cut(&self.y, &model, self.has_gaps());
        let tasks = pieces.iter().zip(self.variances.chunks_mut(pieces[0].y.len()));
        let parts = exec::map(tasks, ROW_FLOPS * self.y.len(), |(piece, variances)| {
            Ok(both_ways(&model, law, piece, variances))
        })?;
        let sums = parts.into_iter().reduce(Sums::followed_by).expect("there is a piece");
        // Lag `j` reads the presample at the first `j` rows, whose adjoints the pass ended with.
        let (mut reach, mut by_presample) = (0.0, 0.0);
        let first = usize::from(spec.has_mean);
        for (j, lag) in sums.lags.iter().enumerate() {
            reach += lag.adjoint;
            by_presample += reach * (model.alpha[j] + model.beta[j]);
            if j < spec.alphas {
                gradient[first + 1 + j] = 0.5 * (lag.by_alpha + reach * model.presample);
            }
            if j < spec.betas {
                gradient[first + 1 + spec.alphas + j] = 0.5 * (lag.by_beta + reach * model.presample);
            }
        }
        gradient[first] = 0.5 * sums.by_omega;
        if spec.has_mean {
            gradient[0] = model.mean * by_presample - sums.against_mean;
        }
        let mut distance = nobs + sums.excess;
        if spec.student {
            gradient[spec.npar() - 1] = law.nu_slope(nobs, sums.log_stretches, distance);
            distance = (law.nu + 1.0) * sums.log_stretches;
        }
        let value = 0.5 * (nobs * law.constant + sums.log_variances + distance);
        Ok(value.is_finite().then_some(value))
    }
}

/// What the backward pass keeps for lag `j`. Derivatives are of minus twice the log-likelihood.
#[derive(Clone, Copy, Default)]
struct Lag {
    /// The adjoint `j` rows after the current one.
    adjoint: f64,
    by_alpha: f64,
    by_beta: f64,
}

#[derive(Default)]
struct Sums {
    log_variances: f64,
    log_stretches: f64,
    /// Of `weight r - 1`, which stays small and so rounds less than `weight r`.
    excess: f64,
    by_omega: f64,
    /// The derivative by the mean, over -2.
    against_mean: f64,
    lags: Vec<Lag>,
}

impl Sums {
    /// The sums over both sets of rows, with the adjoints of the earlier.
    fn followed_by(mut self, later: Self) -> Self {
        self.log_variances += later.log_variances;
        self.log_stretches += later.log_stretches;
        self.excess += later.excess;
        self.by_omega += later.by_omega;
        self.against_mean += later.against_mean;
        for (lag, later) in self.lags.iter_mut().zip(later.lags) {
            lag.by_alpha += later.by_alpha;
            lag.by_beta += later.by_beta;
        }
        self
    }
}

/// The sums over one piece. `variances` is room for its rows.
fn both_ways(model: &Model, law: Law, piece: &Piece, variances: &mut [f64]) -> Sums {
    let (mut filter, mut after) = (piece.filter(model), vec![0.0; piece.after.len()]);
    filter.run(piece.y, variances);
    filter.run(piece.after, &mut after);
    let mut lags = backwards(model, law, piece.after, &after, vec![Lag::default(); model.alpha.len()]).lags;
    lags.iter_mut().for_each(|lag| (lag.by_alpha, lag.by_beta) = (0.0, 0.0));
    backwards(model, law, piece.y, variances, lags)
}

fn backwards(model: &Model, law: Law, y: &[f64], variances: &[f64], lags: Vec<Lag>) -> Sums {
    // A copy of known length stays in registers.
    vectorized(
        #[inline(always)]
        || match lags[..] {
            [a] if !law.is_student() => retreat(model, Law::NORMAL, y, variances, [a]),
            [a] => retreat(model, law, y, variances, [a]),
            [a, b] => retreat(model, law, y, variances, [a, b]),
            [a, b, c] => retreat(model, law, y, variances, [a, b, c]),
            _ => retreat(model, law, y, variances, lags),
        },
    )
}

#[inline(always)]
fn retreat(model: &Model, law: Law, y: &[f64], variances: &[f64], mut state: impl AsMut<[Lag]>) -> Sums {
    let (lags, mut sums) = (state.as_mut(), Sums::default());
    let (count, mut product, mut stretches) = (lags.len(), LogProduct::default(), LogProduct::default());
    let (alpha, beta) = (&model.alpha[..count], &model.beta[..count]);
    for (y, &variance) in y.iter().zip(variances).rev() {
        let (mut adjoint, mut error, mut square, mut missing) = (0.0, 0.0, variance, 1.0);
        let mut by_square = 0.0;
        if !y.is_nan() {
            (error, missing) = (y - model.mean, 0.0);
            square = error * error;
            let precision = 1.0 / variance;
            by_square = law.weight(square * precision) * precision;
            let excess = by_square * square - 1.0;
            adjoint = -excess * precision;
            sums.excess += excess;
            product.include(variance);
            if law.is_student() {
                stretches.include(law.stretch(square * precision));
            }
        }
        for j in (0..count).rev() {
            let later = lags[j].adjoint;
            lags[j].by_alpha += later * square;
            lags[j].by_beta += later * variance;
            by_square += later * alpha[j];
            adjoint = (beta[j] + missing * alpha[j]).mul_add(later, adjoint);
            lags[j].adjoint = if j > 0 { lags[j - 1].adjoint } else { adjoint };
        }
        sums.by_omega += adjoint;
        sums.against_mean += by_square * error;
    }
    Sums { log_variances: product.value(), log_stretches: stretches.value(), lags: lags.to_vec(), ..sums }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, normals};

    #[test]
    fn the_gradient_matches_differences_of_the_plain_likelihood() {
        let mut y = normals(3, 300);
        (y[1], y[40], y[41]) = (f64::NAN, f64::NAN, f64::NAN);
        check_gradients(&y, 1e-6);
    }

    #[test]
    fn pieces_add_up_to_the_whole_series() {
        let mut y = normals(4, 33_000);
        y[8240] = 300.0;
        check_gradients(&y, 1e-5);
        y[16_490..16_510].fill(f64::NAN);
        check_gradients(&y, 1e-5);
    }

    fn check_gradients(y: &[f64], step: f64) {
        for (alphas, betas, student) in
            [(1, 1, false), (1, 0, true), (2, 1, true), (1, 3, false), (5, 2, true)]
        {
            let spec = Spec { alphas, betas, has_mean: alphas != 2, student };
            let mut params: Vec<f64> = (0..spec.npar()).map(|i| 0.1 + 0.01 * i as f64).collect();
            params[spec.npar() - 1] += if student { 5.0 } else { 0.0 };
            let (mut likelihood, mut gradient) = (Likelihood::new(y, spec).unwrap(), vec![0.0; spec.npar()]);
            let value = likelihood.evaluate(&params, &mut gradient).unwrap().unwrap();
            let moved = |i: usize, step: f64| {
                let mut params = params.clone();
                params[i] += step;
                -likelihood.model(&params).loglik(&likelihood.y).unwrap()
            };
            let slopes: Vec<f64> =
                (0..spec.npar()).map(|i| (moved(i, step) - moved(i, -step)) / (2.0 * step)).collect();
            assert_close(&[value], &[moved(0, 0.0)], 1e-13);
            assert_close(&gradient, &slopes, 1e-7);
        }
    }
}
