//! Minus the log-likelihood and its gradient: the filter forwards, then its adjoint backwards.
//!
//! The adjoint `a[t]` is the derivative by `h[t]` with its effect on later rows, so the derivative by a
//! coefficient is the sum of `a` times what the coefficient multiplies.

use super::filter::Filter;
use super::law::Law;
use super::{Model, Spec};
use crate::linalg::LogProduct;
use crate::linalg::vector::vectorized;
use crate::moments::summarize;
use crate::rows::Rows;
use crate::{Error, Result};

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

    /// The model, which starts from the mean squared error.
    pub fn model(&self, params: &[f64]) -> Model {
        let mean = if self.spec.has_mean { params[0] } else { 0.0 };
        self.spec.model(params, 1.0 + mean * mean)
    }

    /// `None` if a variance is not positive.
    pub fn evaluate(&mut self, params: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let (model, spec, nobs) = (self.model(params), self.spec, self.nobs as f64);
        let law = Law::new(model.nu);
        Filter::new(&model).run(&self.y, &mut self.variances);
        let (y, variances) = (&self.y[..], &self.variances[..]);
        let (sums, lags) = vectorized(
            #[inline(always)]
            || match model.alpha.len() {
                1 if !law.is_student() => backwards(&model, Law::NORMAL, y, variances, [Lag::default(); 1]),
                1 => backwards(&model, law, y, variances, [Lag::default(); 1]),
                2 => backwards(&model, law, y, variances, [Lag::default(); 2]),
                3 => backwards(&model, law, y, variances, [Lag::default(); 3]),
                count => backwards(&model, law, y, variances, vec![Lag::default(); count]),
            },
        );
        // Lag `j` reads the presample at the first `j` rows, whose adjoints the pass ended with.
        let (mut reach, mut by_presample) = (0.0, 0.0);
        let first = usize::from(spec.has_mean);
        for (j, lag) in lags.iter().enumerate() {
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
            gradient[spec.npar() - 1] = law.nu_slope(nobs, sums.stretches.value(), distance);
            distance = (law.nu + 1.0) * sums.stretches.value();
        }
        let value = 0.5 * (nobs * law.constant + sums.variances.value() + distance);
        value.is_finite().then_some(value)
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
    variances: LogProduct,
    stretches: LogProduct,
    /// Of `weight r - 1`, which stays small and so rounds less than `weight r`.
    excess: f64,
    by_omega: f64,
    /// The derivative by the mean, over -2.
    against_mean: f64,
}

#[inline(always)]
fn backwards(
    model: &Model,
    law: Law,
    y: &[f64],
    variances: &[f64],
    mut state: impl AsMut<[Lag]>,
) -> (Sums, Vec<Lag>) {
    let (lags, mut sums) = (state.as_mut(), Sums::default());
    let count = lags.len();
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
            sums.variances.include(variance);
            if law.is_student() {
                sums.stretches.include(law.stretch(square * precision));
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
    (sums, lags.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, normals};

    #[test]
    fn the_gradient_matches_differences_of_the_plain_likelihood() {
        let mut y = normals(3, 300);
        (y[1], y[40], y[41]) = (f64::NAN, f64::NAN, f64::NAN);
        for (alphas, betas, student) in
            [(1, 1, false), (1, 0, true), (2, 1, true), (1, 3, false), (5, 2, true)]
        {
            let spec = Spec { alphas, betas, has_mean: alphas != 2, student };
            let mut params: Vec<f64> = (0..spec.npar()).map(|i| 0.1 + 0.01 * i as f64).collect();
            params[spec.npar() - 1] += if student { 5.0 } else { 0.0 };
            let (mut likelihood, mut gradient) = (Likelihood::new(&y, spec).unwrap(), vec![0.0; spec.npar()]);
            let value = likelihood.evaluate(&params, &mut gradient).unwrap();
            let moved = |i: usize, step: f64| {
                let mut params = params.clone();
                params[i] += step;
                -likelihood.model(&params).loglik(&likelihood.y).unwrap()
            };
            let slopes: Vec<f64> =
                (0..spec.npar()).map(|i| (moved(i, 1e-6) - moved(i, -1e-6)) / 2e-6).collect();
            assert_close(&[value], &[moved(0, 0.0)], 1e-13);
            assert_close(&gradient, &slopes, 1e-7);
        }
    }
}
