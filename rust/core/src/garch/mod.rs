//! GARCH by maximum likelihood: `y[t] = mean + e[t]`, where `e[t]` has conditional variance
//!
//! `h[t] = omega + sum_i alpha[i] e[t-1-i]^2 + sum_j beta[j] h[t-1-j]`.
//!
//! Before the sample, `h` and `e^2` are the mean squared error. A missing `e^2` is replaced by its
//! expectation `h`, so gaps and forecasts are one recursion. The likelihood and its whole gradient cost
//! `O(n m)` for `m` lags.

mod estimate;
mod filter;
mod information;
mod law;
mod likelihood;
mod pieces;
mod search;

pub use estimate::{Estimates, fit, robust_stderr};

use rand::RngExt;
use rand_distr::{StandardNormal, StudentT};

use crate::process::require_finite;
use crate::rows::Rows;
use crate::{Error, Result, exec, limits, random};
use filter::Filter;
use law::Law;

/// The form of a model. Its parameters are the mean if any, omega, the alphas, the betas, and nu if any.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spec {
    pub alphas: usize,
    pub betas: usize,
    pub has_mean: bool,
    /// Whether the errors are Student's t, scaled to unit variance, and not normal.
    pub student: bool,
}

impl Spec {
    pub fn npar(&self) -> usize {
        usize::from(self.has_mean) + 1 + self.alphas + self.betas + usize::from(self.student)
    }

    /// The model with these parameters.
    pub fn model(&self, params: &[f64], presample: f64) -> Model {
        let (mean, rest) = if self.has_mean { (params[0], &params[1..]) } else { (0.0, params) };
        let padded = |values: &[f64]| {
            (0..self.alphas.max(self.betas)).map(|lag| values.get(lag).copied().unwrap_or(0.0)).collect()
        };
        Model {
            mean,
            omega: rest[0],
            alpha: padded(&rest[1..][..self.alphas]),
            beta: padded(&rest[1 + self.alphas..][..self.betas]),
            nu: if self.student { rest[rest.len() - 1] } else { f64::INFINITY },
            presample,
        }
    }
}

/// A model with known parameters. `alpha` and `beta` have one length, of at least 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub mean: f64,
    pub omega: f64,
    pub alpha: Vec<f64>,
    pub beta: Vec<f64>,
    /// Infinite for normal errors.
    pub nu: f64,
    /// The variance and the squared error before the first observed value.
    pub presample: f64,
}

impl Model {
    /// The conditional variance of each row of `y`, NaN before the first observed one.
    pub fn variances(&self, y: &[f64]) -> Result<Vec<f64>> {
        Ok(self.filter(y)?.0)
    }

    /// The expected variances of the `steps` rows after `y`.
    pub fn variances_ahead(&self, y: &[f64], steps: usize) -> Result<Vec<f64>> {
        let mut variances = vec![0.0; limits::array_size("the forecast", &[steps])?];
        self.filter(y)?.1.run(&vec![f64::NAN; steps], &mut variances);
        require_finite(&variances)?;
        Ok(variances)
    }

    /// The log-likelihood of the observed values.
    pub fn loglik(&self, y: &[f64]) -> Result<f64> {
        let (law, variances) = (Law::new(self.nu), self.variances(y)?);
        let observed = y.iter().zip(variances).filter(|(y, _)| !y.is_nan());
        Ok(observed.map(|(y, variance)| law.log_density(y - self.mean, variance)).sum())
    }

    /// Futures of `y`, `[path][step]`.
    pub fn simulate(&self, y: &[f64], steps: usize, paths: usize, seed: u64) -> Result<Vec<f64>> {
        let mut values = vec![0.0; limits::array_size("the paths", &[paths, steps])?];
        let (origin, together) = (self.filter(y)?.1, (4096 / steps).max(1));
        let student = StudentT::new(self.nu).ok().filter(|_| self.nu.is_finite());
        let (unit, flops) = ((1.0 - 2.0 / self.nu).sqrt(), 1000 * values.len());
        exec::for_each(values.chunks_mut(together * steps).enumerate(), flops, |(index, paths)| {
            let (mut stream, mut filter) = (random::stream(seed, index), origin.clone());
            for path in paths.chunks_mut(steps) {
                filter.rewind_to(&origin);
                for piece in path.chunks_mut(1 << 16) {
                    for value in piece.iter_mut() {
                        let shock = match student {
                            Some(student) => unit * stream.sample(student),
                            None => stream.sample(StandardNormal),
                        };
                        *value = filter.draw(shock);
                    }
                    if piece.len() > 4096 {
                        exec::checkpoint()?;
                    }
                }
            }
            Ok(())
        })?;
        require_finite(&values)?;
        Ok(values)
    }

    /// Each row's variance, and the filter after the last.
    fn filter(&self, y: &[f64]) -> Result<(Vec<f64>, Filter<'_>)> {
        let first = Rows::single(y).observed_span().start;
        let (mut variances, mut filter) = (vec![f64::NAN; y.len()], Filter::new(self));
        filter.run(&y[first..], &mut variances[first..]);
        if !filter.next_variance().is_finite() {
            return Err(Error::data("the conditional variance overflows; rescale the series"));
        }
        Ok((variances, filter))
    }
}
