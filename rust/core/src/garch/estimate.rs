//! Estimates and their standard errors, in the data's units.

use super::Spec;
use super::information::{information, score_products};
use super::likelihood::Likelihood;
use super::search::{Domain, highest_peak};
use crate::linalg::{self, Matrix};
use crate::optimize::{Objective, hessian};
use crate::process::correlations;
use crate::{Error, Result};

/// The most alphas, and the most betas.
const MAX_ORDER: usize = 100;

#[derive(Debug, Clone)]
pub struct Estimates {
    pub params: Vec<f64>,
    /// From the observed information: 0 for a parameter that is held, and NaN if the peak is flat.
    pub stderr: Vec<f64>,
    /// The estimates' correlations. Their covariance may have no float.
    pub correlation: Matrix,
    /// The mean squared error.
    pub presample: f64,
    pub loglik: f64,
    pub nobs: usize,
    pub converged: bool,
}

/// Fits a series, or a model's residuals, that may have gaps.
pub fn fit(y: &[f64], spec: Spec) -> Result<Estimates> {
    if spec.alphas == 0 || spec.alphas.max(spec.betas) > MAX_ORDER {
        return Err(Error::argument(format!(
            "a GARCH order has 1 to {MAX_ORDER} alphas and 0 to {MAX_ORDER} betas, not ({}, {})",
            spec.alphas, spec.betas
        )));
    }
    let mut likelihood = Likelihood::new(y, spec)?;
    let peak = highest_peak(&mut likelihood)?;
    let mut params = peak.x;
    let reach: Vec<f64> =
        information(&likelihood, &params)?.diagonal().map(|entry| entry.sqrt().recip()).collect();
    let free = hold_at_bounds(spec, &mut params, &reach);
    let covariance = covariance(&mut likelihood, &params, &free, &reach)?;

    let (units, presample) =
        (units(&likelihood), likelihood.model(&params).presample * likelihood.scale.powi(2));
    params.iter_mut().zip(&units).for_each(|(value, unit)| *value *= unit);
    params[0] += likelihood.center;
    let mut correlation = Matrix::identity(params.len());
    let among_free = correlations(covariance.values().to_vec(), free.len());
    let mut stderr = vec![0.0; params.len()];
    for (a, &i) in free.iter().enumerate() {
        stderr[i] = covariance[(a, a)].sqrt() * units[i];
        free.iter().enumerate().for_each(|(b, &j)| correlation[(i, j)] = among_free[a * free.len() + b]);
    }
    let (nobs, converged) = (likelihood.nobs, peak.converged);
    let loglik = -peak.value - nobs as f64 * likelihood.scale.ln();
    Ok(Estimates { params, stderr, correlation, presample, loglik, nobs, converged })
}

/// Bollerslev and Wooldridge's standard errors, which hold whatever the errors' law. `y` is the data of the fit.
pub fn robust_stderr(
    y: &[f64],
    spec: Spec,
    params: &[f64],
    stderr: &[f64],
    correlation: &Matrix,
) -> Result<Vec<f64>> {
    let likelihood = Likelihood::new(y, spec)?;
    let (units, size) = (units(&likelihood), params.len());
    let mut standard = params.to_vec();
    standard[0] -= likelihood.center;
    standard.iter_mut().zip(&units).for_each(|(value, unit)| *value /= unit);
    let covariance = Matrix::from_fn(size, size, |i, j| {
        correlation[(i, j)] * (stderr[i] / units[i]) * (stderr[j] / units[j])
    });
    let sandwich = covariance.sandwich(&score_products(&likelihood, &standard)?);
    Ok(sandwich.diagonal().zip(units).map(|(variance, unit)| variance.sqrt() * unit).collect())
}

/// What turns each parameter from standard units into the data's.
fn units(likelihood: &Likelihood) -> Vec<f64> {
    let (spec, scale) = (likelihood.spec, likelihood.scale);
    let leading = spec.has_mean.then_some(scale).into_iter().chain([scale * scale]);
    leading.chain(std::iter::repeat(1.0)).take(spec.npar()).collect()
}

/// Puts on its bound each parameter that is as good as there, and returns the others.
///
/// `reach` is each one's standard error given the rest. With no alpha left, the betas are not identified.
fn hold_at_bounds(spec: Spec, params: &mut [f64], reach: &[f64]) -> Vec<usize> {
    let (domains, mut free) = (Domain::of(spec), Vec::new());
    let omega = usize::from(spec.has_mean);
    for (i, domain) in domains.iter().enumerate() {
        let (lower, upper) = domain.bounds();
        match [lower, upper].into_iter().find(|bound| (params[i] - bound).abs() < 1e-5 * reach[i].min(1e3)) {
            // Omega stays above 0, and so does every variance.
            Some(bound) if i != omega => params[i] = bound,
            Some(_) => {}
            None => free.push(i),
        }
    }
    if params[omega + 1..][..spec.alphas].iter().all(|&alpha| alpha == 0.0) {
        free.retain(|&i| i <= omega || domains[i] == Domain::Nu);
    }
    free
}

/// The inverse Hessian among the free parameters, or NaN if that is not positive definite.
fn covariance(likelihood: &mut Likelihood, params: &[f64], free: &[usize], reach: &[f64]) -> Result<Matrix> {
    let x: Vec<f64> = free.iter().map(|&i| params[i]).collect();
    let steps: Vec<f64> = free.iter().map(|&i| 1e-4 * reach[i].min(1e3)).collect();
    let curvature = hessian(&mut Free { likelihood, params: params.to_vec(), free }, &x, &steps)?;
    let inverse = curvature.and_then(linalg::cholesky).map(|root| root.factor_inverse());
    Ok(inverse.unwrap_or_else(|| Matrix::from_fn(x.len(), x.len(), |_, _| f64::NAN)))
}

/// The likelihood as a function of some of its parameters.
struct Free<'a> {
    likelihood: &'a mut Likelihood,
    params: Vec<f64>,
    free: &'a [usize],
}

impl Objective for Free<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        self.free.iter().zip(x).for_each(|(&i, &value)| self.params[i] = value);
        let mut all = vec![0.0; self.params.len()];
        let value = self.likelihood.evaluate(&self.params, &mut all)?;
        gradient.iter_mut().zip(self.free).for_each(|(slope, &i)| *slope = all[i]);
        Ok(value)
    }
}
