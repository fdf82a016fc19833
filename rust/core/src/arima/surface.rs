//! The log-likelihood as a function of the AR and MA coefficients, and of partial autocorrelations.

use super::{Factor, Method, Order, Problem};
use crate::Result;
use crate::likelihood::{Evaluation, Likelihood, Model, Nuisance, Polynomial};
use crate::process::raise_order;

/// Evaluates one model on one [`Problem`], in the problem's own units.
///
/// With [`Nuisance::Integrated`], and [`from_partials`](Factor::from_partials) for each factor, it
/// gives a sampler the marginal posterior under a uniform prior on the partial autocorrelations.
pub struct Surface<'a> {
    likelihood: Likelihood<'a>,
    factors: [Factor; 4],
    polynomials: [Polynomial; 4],
    model: Model,
    by_model: Model,
}

/// The model with these coefficients and unit noise.
pub(super) fn model(order: &Order, coefficients: &[f64]) -> Model {
    let [ar, ma, seasonal_ar, seasonal_ma] = order.factors().map(|factor| factor.polynomial(coefficients));
    Model::new(ar.times(&seasonal_ar), ma.times(&seasonal_ma))
}

impl<'a> Surface<'a> {
    pub fn new(problem: &'a Problem, order: &Order, method: Method, nuisance: Nuisance) -> Self {
        let (factors, zeros) = (order.factors(), vec![0.0; order.coefficients()]);
        let (polynomials, model) =
            (factors.each_ref().map(|factor| factor.polynomial(&zeros)), model(order, &zeros));
        let likelihood = Likelihood::new(&problem.sample, &model, order.start(method), nuisance);
        Self { likelihood, factors, polynomials, by_model: model.clone(), model }
    }

    /// `None` where there is no likelihood.
    pub fn evaluate(&mut self, coefficients: &[f64]) -> Result<Option<Evaluation>> {
        self.set(coefficients);
        self.likelihood.evaluate(&self.model)
    }

    /// Also writes the gradient of `loglik` by the coefficients.
    pub fn differentiate(
        &mut self,
        coefficients: &[f64],
        gradient: &mut [f64],
    ) -> Result<Option<Evaluation>> {
        self.set(coefficients);
        let evaluation = self.likelihood.differentiate(&self.model, &mut self.by_model)?;
        let (regular, seasonal) = gradient.split_at_mut(self.factors[2].positions.start);
        let (by_ar, by_ma) = regular.split_at_mut(self.factors[0].positions.len());
        let (by_seasonal_ar, by_seasonal_ma) = seasonal.split_at_mut(self.factors[2].positions.len());
        let [ar, ma, seasonal_ar, seasonal_ma] = &self.polynomials;
        self.by_model.ar.split_gradient(ar, seasonal_ar, by_ar, by_seasonal_ar);
        self.by_model.ma.split_gradient(ma, seasonal_ma, by_ma, by_seasonal_ma);
        by_ar.iter_mut().chain(by_seasonal_ar).for_each(|slope| *slope = -*slope);
        Ok(evaluation)
    }

    fn set(&mut self, coefficients: &[f64]) {
        self.factors
            .iter()
            .zip(&mut self.polynomials)
            .for_each(|(factor, to)| factor.write(coefficients, to));
        let [ar, ma, seasonal_ar, seasonal_ma] = &self.polynomials;
        self.model.ar.set_product(ar, seasonal_ar);
        self.model.ma.set_product(ma, seasonal_ma);
    }
}

impl Factor {
    /// Writes the coefficients of the polynomial that has these partial autocorrelations, each in
    /// `(-1, 1)`. Both slices hold an entry for each of the model's coefficients.
    pub fn from_partials(&self, partials: &[f64], coefficients: &mut [f64]) {
        let mut ar = Vec::with_capacity(self.positions.len());
        partials[self.positions.clone()].iter().for_each(|&partial| raise_order(&mut ar, partial));
        coefficients[self.positions.clone()].iter_mut().zip(ar).for_each(|(to, ar)| *to = -self.sign * ar);
    }

    /// The chain rule for [`from_partials`](Self::from_partials), in place.
    pub fn gradient_by_partials(&self, partials: &[f64], gradient: &mut [f64]) {
        let (partials, gradient) = (&partials[self.positions.clone()], &mut gradient[self.positions.clone()]);
        // The coefficients of every lower order, end to end.
        let (mut ar, mut history) = (Vec::new(), Vec::new());
        for &partial in &partials[..partials.len().saturating_sub(1)] {
            raise_order(&mut ar, partial);
            history.extend_from_slice(&ar);
        }
        for order in (1..partials.len()).rev() {
            let (lower, by_lower) = (&history[order * (order - 1) / 2..][..order], &gradient[..order]);
            gradient[order] -= by_lower.iter().zip(lower.iter().rev()).map(|(a, b)| a * b).sum::<f64>();
            // A step up in order is a symmetric linear map, so it is its own transpose.
            ar.clear();
            ar.extend_from_slice(&gradient[..order]);
            raise_order(&mut ar, partials[order]);
            gradient[..order].copy_from_slice(&ar[..order]);
        }
        gradient.iter_mut().for_each(|slope| *slope *= -self.sign);
    }

    /// The inverse of [`from_partials`](Self::from_partials) for this factor alone, or `None` if
    /// it has a root on or inside the unit circle.
    pub fn partials(&self, coefficients: &[f64]) -> Option<Vec<f64>> {
        self.partials_within(coefficients, 1.0)
    }

    /// The same with the roots multiplied by `radius`, so `None` if an inverse root reaches it.
    pub(super) fn partials_within(&self, coefficients: &[f64], radius: f64) -> Option<Vec<f64>> {
        let scaled = coefficients[self.positions.clone()]
            .iter()
            .zip(1..)
            .map(|(c, lag)| -self.sign * c / radius.powi(lag));
        crate::process::Lags::new(1, scaled.collect()).partial_autocorrelations()
    }
}
