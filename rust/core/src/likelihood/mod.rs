//! The exact Gaussian likelihood of a vector ARIMA model, with its gradient:
//!
//! `ar(B) (differencing(B) (y[t] - regression[t]) - mean) = effects x[t] + ma(B) e[t]`.
//!
//! A [`Sample`] holds the data and a [`Model`] the parameters. A model family is a map from its
//! free parameters to a `Model`, and the chain rule back. `docs/likelihood.md` has the methods.

mod filter;
mod forecast;
mod kalman;
mod polynomial;
mod presample;
mod process;
mod regression;
mod sample;
#[cfg(test)]
mod tests;
mod unknowns;

use std::borrow::Cow;
use std::f64::consts::TAU;

pub use forecast::{Errors, Outlook, forecast, one_step_errors};
pub use polynomial::Polynomial;
pub use process::{process_forecast, process_loglik};
pub use sample::Sample;

use crate::Result;
use crate::linalg::Matrix;
use kalman::Kalman;
use presample::Presample;
use regression::{Regression, Term};

/// The parameters, or a gradient by them. A gradient by `noise_cov` is symmetric.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub ar: Polynomial,
    pub ma: Polynomial,
    pub noise_cov: Matrix,
    /// `k` values, or none for a mean that is zero or among the sample's regressors.
    pub mean: Vec<f64>,
    /// `k` rows, and a column for each of the sample's inputs.
    pub effects: Matrix,
}

impl Model {
    /// A model with unit noise, no mean and no inputs.
    pub fn new(ar: Polynomial, ma: Polynomial) -> Self {
        let k = ar.k();
        Self { ar, ma, noise_cov: Matrix::identity(k), mean: Vec::new(), effects: Matrix::zeros(k, 0) }
    }

    pub fn k(&self) -> usize {
        self.ar.k()
    }

    /// Every parameter, field by field.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        let (ar, ma) = (self.ar.values_mut(), self.ma.values_mut());
        [ar, ma, self.noise_cov.values_mut(), &mut self.mean, self.effects.values_mut()].into_iter().flatten()
    }
}

/// What is assumed of the time before the sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    /// The process has always been running: the exact likelihood.
    Stationary,
    /// The series was at its mean and the errors were zero: the conditional likelihood.
    Zero {
        /// The first rows serve only as lags, and their errors are held at zero.
        held: usize,
        /// The errors of the first rows, the held ones among them, are left out of the sum.
        unscored: usize,
    },
}

/// What becomes of the regression coefficients, and of a factor on the whole of `noise_cov`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Nuisance {
    /// The coefficients take their best values, and the factor is 1.
    KnownScale,
    /// Both take their best values.
    Profiled,
    /// Both are integrated out, up to a constant, with flat priors on them and the factor's logarithm.
    Integrated,
}

/// The likelihood at one model.
#[derive(Debug, Clone)]
pub struct Evaluation {
    pub loglik: f64,
    /// The factor on `noise_cov`.
    pub scale: f64,
    /// The number of observed values, less one for each unknown that was integrated out.
    pub count: usize,
    regression: Regression,
    dummies: usize,
}

impl Evaluation {
    /// The coefficients of the sample's regressors.
    pub fn coefficients(&self) -> Vec<f64> {
        let last = self.regression.pivots.len() - 1;
        self.regression.combination(last)[self.dummies..last].iter().map(|weight| -weight).collect()
    }

    /// `R` such that `scale * R R'` is the coefficients' covariance, given the model.
    pub fn coefficient_root(&self) -> Matrix {
        self.regression.inverse_root(self.dummies)
    }

    /// The first regressor that the earlier ones determine. Its coefficient is zero.
    pub fn redundant_regressor(&self) -> Option<usize> {
        let pivots = &self.regression.pivots;
        pivots[self.dummies..pivots.len() - 1].iter().position(|&pivot| pivot == 0.0)
    }
}

/// What a method finds out about the covariance `cov` of the sample, whose columns are `C`.
struct Whitened {
    log_det: f64,
    /// The lower triangle of `C' cov^-1 C`.
    gram: Matrix,
    count: usize,
}

/// Evaluates models on one sample, and keeps its buffers between evaluations.
pub struct Likelihood<'a> {
    sample: Cow<'a, Sample>,
    start: Start,
    nuisance: Nuisance,
    presample: Option<Presample>,
    kalman: Kalman,
}

impl<'a> Likelihood<'a> {
    /// For models with the lags and fields of `shape`, whose values do not matter.
    pub fn new(sample: &'a Sample, shape: &Model, start: Start, nuisance: Nuisance) -> Self {
        let presample =
            (start == Start::Stationary && presample::suits(sample, shape)).then(Presample::default);
        let sample = match presample {
            Some(_) if !sample.gaps.is_empty() => Cow::Owned(sample.with_gaps_as_dummies()),
            _ => Cow::Borrowed(sample),
        };
        Self { sample, start, nuisance, presample, kalman: Kalman::default() }
    }

    /// `None` where there is no likelihood: `noise_cov` is not positive definite, the start is
    /// stationary and the model is not, or the errors overflow.
    pub fn evaluate(&mut self, model: &Model) -> Result<Option<Evaluation>> {
        self.run(model, None)
    }

    /// Also overwrites `gradient`, which has the model's shape, with the gradient of `loglik`.
    pub fn differentiate(&mut self, model: &Model, gradient: &mut Model) -> Result<Option<Evaluation>> {
        self.run(model, Some(gradient))
    }

    fn run(&mut self, model: &Model, gradient: Option<&mut Model>) -> Result<Option<Evaluation>> {
        let shortcut = match &mut self.presample {
            Some(presample) => presample.whiten(&self.sample, model)?,
            None => None,
        };
        let by_shortcut = shortcut.is_some();
        let whitened = match shortcut {
            None => self.kalman.whiten(&self.sample, model, self.start)?,
            some => some,
        };
        let Some(evaluation) = whitened.and_then(|whitened| self.conclude(whitened)) else {
            return Ok(None);
        };
        let Some(gradient) = gradient else {
            return Ok(Some(evaluation));
        };

        // Both methods differentiate -2 loglik: log det cov, plus these sums of squares.
        let terms = self.terms(&evaluation);
        gradient.values_mut().for_each(|value| *value = 0.0);
        match self.presample.as_mut().filter(|_| by_shortcut) {
            Some(presample) => presample.add_gradient(model, &terms, gradient),
            None => self.kalman.add_gradient(&self.sample, model, &terms, gradient)?,
        }
        let finite = gradient.values_mut().fold(true, |finite, value| {
            *value *= -0.5;
            finite & value.is_finite()
        });
        Ok(finite.then_some(evaluation))
    }

    /// The columns whose coefficients are integrated out, each with its pivot.
    fn integrated<'r>(&self, regression: &'r Regression) -> impl Iterator<Item = (usize, f64)> + use<'r> {
        let regressors = if self.nuisance == Nuisance::Integrated { self.sample.regressors() } else { 0 };
        let pivots = regression.pivots[..self.sample.dummies + regressors].iter().copied();
        pivots.enumerate().filter(|&(_, pivot)| pivot > 0.0)
    }

    fn conclude(&self, Whitened { mut log_det, gram, mut count }: Whitened) -> Option<Evaluation> {
        let regression = Regression::new(gram);
        for (_, pivot) in self.integrated(&regression) {
            (log_det, count) = (log_det + pivot.ln(), count.checked_sub(1)?);
        }
        let sum_squares = regression.pivots[regression.pivots.len() - 1];
        let scale = if self.nuisance == Nuisance::KnownScale { 1.0 } else { sum_squares / count as f64 };
        let loglik = -0.5 * (count as f64 * (TAU * scale).ln() + log_det + sum_squares / scale);
        let dummies = self.sample.dummies;
        loglik.is_finite().then_some(Evaluation { loglik, scale, count, regression, dummies })
    }

    /// A pivot is a sum of squares at its minimum, so its combination counts as fixed.
    fn terms<'e>(&self, evaluation: &'e Evaluation) -> Vec<Term<'e>> {
        let regression = &evaluation.regression;
        let residual = (regression.pivots.len() - 1, evaluation.scale);
        let term = |(column, divisor): (usize, f64)| Term {
            weight: 1.0 / divisor,
            combination: regression.combination(column),
        };
        self.integrated(regression).chain([residual]).map(term).collect()
    }
}
