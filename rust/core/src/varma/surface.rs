//! The log-likelihood as a function of a point, in standard units.

use super::Problem;
use super::parameters::Parameters;
use crate::Result;
use crate::likelihood::{Evaluation, Likelihood, Model, Nuisance};

/// Evaluates points of one problem, and keeps its buffers between them.
pub struct Surface<'a> {
    pub(super) parameters: Parameters<'a>,
    likelihood: Likelihood<'a>,
    by_model: Model,
}

impl<'a> Surface<'a> {
    /// [`Nuisance::KnownScale`] takes a point's noise covariance as it stands.
    pub fn new(problem: &'a Problem, nuisance: Nuisance) -> Self {
        let parameters = Parameters::new(problem);
        let likelihood = Likelihood::new(&problem.sample, &parameters.model, problem.start(), nuisance);
        Self { by_model: parameters.model.clone(), parameters, likelihood }
    }

    /// `None` where there is no likelihood. A model that is not invertible has one.
    pub fn evaluate(&mut self, point: &[f64]) -> Result<Option<Evaluation>> {
        self.parameters.set(point);
        self.likelihood.evaluate(&self.parameters.model)
    }

    /// The log-likelihood, with its gradient written to `gradient`.
    pub fn differentiate(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        self.parameters.set(point);
        self.differentiate_as_set(gradient)
    }

    pub(super) fn differentiate_as_set(&mut self, gradient: &mut [f64]) -> Result<Option<f64>> {
        let evaluation = self.likelihood.differentiate(&self.parameters.model, &mut self.by_model)?;
        self.parameters.pull_back(&self.by_model, gradient);
        Ok(evaluation.map(|evaluation| evaluation.loglik))
    }
}
