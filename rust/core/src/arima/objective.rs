//! One climb of the likelihood, in coordinates that suit the optimiser.
//!
//! An AR factor is searched in the inverse hyperbolic tangents of its partial autocorrelations, so
//! it is always stationary. An MA factor is searched as it is: the likelihood is smooth across the
//! unit circle and symmetric about it, so a peak on the circle is a peak like any other. A factor
//! with a fixed coefficient, and a conditional fit, are searched as they are too.

use super::roots::reflected;
use super::{Factor, Method, Order, Problem, Spec, Surface};
use crate::Result;
use crate::likelihood::{Evaluation, Nuisance};
use crate::linalg::vector::dot;
use crate::linalg::{self, Matrix};
use crate::optimize::{self, Minimum, Objective, Options};

/// A climb that comes this close to a known peak in every coefficient, from below, would end there.
const SAME_PEAK: f64 = 0.03;

/// No partial autocorrelation passes this, because rounding errors would take over.
const MAX_PARTIAL: f64 = 1.0 - 1e-9;

/// The top may lie where an AR and an MA root meet on the unit circle. The ridge that leads there
/// narrows until rounding errors hide it, so a climb that fails within this distance is repeated,
/// and stops when this much is left to gain.
const RIDGE_DISTANCE: f64 = 1e-3;
const RIDGE_TOLERANCE: f64 = 1e-5;

/// Where a climb ended.
#[derive(Debug, Clone)]
pub struct Peak {
    pub coefficients: Vec<f64>,
    pub converged: bool,
    /// In the problem's own units.
    pub evaluation: Evaluation,
}

impl Peak {
    pub fn loglik(&self) -> f64 {
        self.evaluation.loglik
    }
}

pub struct Climber<'a> {
    pub surface: Surface<'a>,
    order: Order,
    rows: usize,
    /// The factors that are searched in their partial autocorrelations.
    by_partials: Vec<Factor>,
    /// The MA factors whose roots may be reflected.
    reflectable: Vec<Factor>,
    /// The positions of the coefficients that are searched.
    free: Vec<usize>,
    coefficients: Vec<f64>,
    partials: Vec<f64>,
    slopes: Vec<f64>,
    /// The point last evaluated, and what was found there.
    last: (Vec<f64>, Option<Evaluation>),
    /// Peaks that no climb need finish reaching.
    pub known: &'a [Peak],
}

impl<'a> Climber<'a> {
    pub fn new(problem: &'a Problem, spec: &Spec) -> Self {
        let (order, count) = (spec.order, spec.order.coefficients());
        let whole = |factor: &Factor| factor.positions.clone().all(|at| spec.fixed_value(at).is_none());
        let exact =
            order.factors().into_iter().filter(|factor| spec.method == Method::Exact && whole(factor));
        let (by_partials, reflectable) =
            exact.filter(|factor| !factor.positions.is_empty()).partition(Factor::is_ar);
        Self {
            surface: Surface::new(problem, &order, spec.method, Nuisance::Profiled),
            order,
            rows: problem.nobs,
            by_partials,
            reflectable,
            free: (0..count).filter(|&at| spec.fixed_value(at).is_none()).collect(),
            coefficients: (0..count).map(|at| spec.fixed_value(at).unwrap_or(0.0)).collect(),
            partials: vec![0.0; count],
            slopes: vec![0.0; count],
            last: (Vec::new(), None),
            known: &[],
        }
    }

    /// Climbs until less than `tolerance` is to be gained. `None` if `start` has no likelihood.
    pub fn climb(&mut self, start: &[f64], tolerance: f64) -> Result<Option<Peak>> {
        let Some(start) = self.coordinates(start) else { return Ok(None) };
        let options = Options { tolerance, max_iterations: 400 + 20 * start.len(), max_step: 0.5 };
        let Some(mut minimum) = optimize::minimize(self, &start, options)? else { return Ok(None) };
        self.move_to(&minimum.x);
        if !minimum.converged && tolerance < RIDGE_TOLERANCE && self.distance_to_unit_root() < RIDGE_DISTANCE
        {
            let options = Options { tolerance: RIDGE_TOLERANCE, ..options };
            let is_as_high =
                |again: &Minimum| again.converged && again.value < minimum.value + 100.0 * RIDGE_TOLERANCE;
            minimum = optimize::minimize(self, &start, options)?.filter(is_as_high).unwrap_or(minimum);
        }
        self.reflect(&mut minimum.x, 0.0)?;
        let evaluation = match std::mem::take(&mut self.last) {
            (x, Some(evaluation)) if x == minimum.x => Some(evaluation),
            _ => self.surface.evaluate(&self.coefficients)?,
        };
        let converged = minimum.converged && !self.is_held_back()?;
        let coefficients = self.coefficients.clone();
        Ok(evaluation.map(|evaluation| Peak { coefficients, converged, evaluation }))
    }

    /// Whether an AR factor, at the point last moved to, is as near to a unit root as it can come.
    pub fn is_at_the_limit(&self) -> bool {
        self.distance_to_unit_root() < 3.0 * (1.0 - MAX_PARTIAL)
    }

    fn distance_to_unit_root(&self) -> f64 {
        self.partials.iter().fold(1.0, |least, partial| least.min(1.0 - partial.abs()))
    }

    /// Whether the likelihood would still rise markedly towards an AR unit root, past [`MAX_PARTIAL`].
    fn is_held_back(&mut self) -> Result<bool> {
        if !self.is_at_the_limit() {
            return Ok(false);
        }
        self.surface.differentiate(&self.coefficients, &mut self.slopes)?;
        self.by_partials
            .iter()
            .for_each(|factor| factor.gradient_by_partials(&self.partials, &mut self.slopes));
        Ok(self
            .partials
            .iter()
            .zip(&self.slopes)
            .any(|(partial, slope)| slope * partial * (1.0 - partial.abs()) > 0.02))
    }

    /// `None` if an AR factor is not stationary.
    pub fn coordinates(&self, coefficients: &[f64]) -> Option<Vec<f64>> {
        let mut all = coefficients.to_vec();
        for factor in &self.by_partials {
            let pairs = all[factor.positions.clone()].iter_mut().zip(factor.partials(coefficients)?);
            pairs.for_each(|(coordinate, partial)| {
                *coordinate = (partial / MAX_PARTIAL).clamp(-1.0, 1.0).atanh().clamp(-15.0, 15.0)
            });
        }
        Some(self.free.iter().map(|&at| all[at]).collect())
    }

    /// Returns the coefficients at these coordinates.
    pub fn move_to(&mut self, x: &[f64]) -> &[f64] {
        self.free.iter().zip(x).for_each(|(&at, &value)| self.coefficients[at] = value);
        for factor in &self.by_partials {
            factor
                .positions
                .clone()
                .for_each(|at| self.partials[at] = MAX_PARTIAL * self.coefficients[at].tanh());
            factor.from_partials(&self.partials, &mut self.coefficients);
        }
        &self.coefficients
    }

    /// Turns `slopes`, a gradient by the coefficients, into one by the coordinates.
    fn chain(&mut self, gradient: &mut [f64]) {
        for factor in &self.by_partials {
            factor.gradient_by_partials(&self.partials, &mut self.slopes);
            factor
                .positions
                .clone()
                .for_each(|at| self.slopes[at] *= MAX_PARTIAL - self.partials[at].powi(2) / MAX_PARTIAL);
        }
        gradient.iter_mut().zip(&self.free).for_each(|(slope, &at)| *slope = self.slopes[at]);
    }

    /// Reflects the MA factors that are past the unit circle by more than `slack` over the whole series.
    fn reflect(&mut self, x: &mut [f64], slack: f64) -> Result<bool> {
        self.move_to(x);
        let mut moved = false;
        for factor in &self.reflectable {
            let radius = 1.0 + (slack * factor.spacing as f64 / self.rows as f64).min(0.1);
            if factor.move_roots_past(radius, &mut self.coefficients, reflected)? {
                let own = x.iter_mut().zip(&self.free).filter(|(_, at)| factor.positions.contains(at));
                own.for_each(|(coordinate, &at)| *coordinate = self.coefficients[at]);
                moved = true;
            }
        }
        Ok(moved)
    }
}

impl Objective for Climber<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        self.move_to(x);
        self.last.1 = self.surface.differentiate(&self.coefficients, &mut self.slopes)?;
        x.clone_into(&mut self.last.0);
        self.chain(gradient);
        gradient.iter_mut().for_each(|slope| *slope = -*slope);
        Ok(self.last.1.as_ref().map(|evaluation| -evaluation.loglik))
    }

    fn inverse_curvature(&mut self, x: &[f64]) -> Result<Option<Matrix>> {
        self.move_to(x);
        let mut curvature = information(&self.order, &self.coefficients, self.rows);
        // The chain rule on the rows, and then on the columns.
        for _ in 0..2 {
            let mut chained = Matrix::zeros(curvature.rows(), x.len());
            for i in 0..curvature.rows() {
                self.slopes.copy_from_slice(curvature.row(i));
                self.chain(chained.row_mut(i));
            }
            curvature = Matrix::from_fn(x.len(), chained.rows(), |i, j| chained[(j, i)]);
        }
        Ok(bounded_inverse(curvature))
    }

    fn fold(&mut self, x: &mut [f64]) -> Result<bool> {
        self.reflect(x, 1.0)
    }

    fn should_abandon(&mut self, x: &[f64], value: f64) -> bool {
        if !self.known.is_empty() {
            self.move_to(x);
        }
        let near = |peak: &Peak| {
            peak.coefficients.iter().zip(&self.coefficients).all(|(a, b)| (a - b).abs() < SAME_PEAK)
        };
        self.known.iter().any(|peak| (0.0..0.5).contains(&(peak.loglik() + value)) && near(peak))
    }
}

/// The inverse of an information matrix, given that no coordinate ranges much beyond 1.
fn bounded_inverse(mut information: Matrix) -> Option<Matrix> {
    (0..information.rows()).for_each(|i| information[(i, i)] = information[(i, i)] * (1.0 + 1e-10) + 1.0);
    linalg::cholesky(information).map(|root| root.factor_inverse())
}

/// The large-sample information about the coefficients.
///
/// An error's derivative by a coefficient is the lagged errors, divided by that coefficient's factor.
fn information(order: &Order, coefficients: &[f64], rows: usize) -> Matrix {
    let longest = order.reach(order.ar).max(order.reach(order.ma));
    let horizon = (60 + 8 * longest).min(rows / 2).max(longest + 1);
    let mut responses = vec![0.0; 4 * horizon];
    let mut terms = Vec::with_capacity(coefficients.len());
    for (factor, response) in order.factors().iter().zip(responses.chunks_exact_mut(horizon)) {
        response[0] = 1.0;
        factor.polynomial(coefficients).divide(response);
        let response = &*response;
        terms.extend((1..=factor.positions.len()).map(|i| (i * factor.spacing, response)));
    }
    let mut information = Matrix::zeros(terms.len(), terms.len());
    for (i, &(lag, response)) in terms.iter().enumerate() {
        for (j, &(other_lag, other)) in terms[..=i].iter().enumerate() {
            let first = lag.max(other_lag);
            let sum = dot(&response[first - lag..horizon - lag], &other[first - other_lag..]);
            (information[(i, j)], information[(j, i)]) = (rows as f64 * sum, rows as f64 * sum);
        }
    }
    information
}
