//! The climb from one start to the peak above it, among stationary and invertible models.
//!
//! The exact likelihood falls away at the edge of stationarity, and it mirrors itself across the MA unit
//! circle, so the search may cross and is folded back. Where neither holds (a mask, a seasonal product,
//! the conditional likelihood), a search that leaves the region is taken up again behind a fading barrier.

use super::form::Factor;
use super::information::inverse_information;
use super::parameters::Parameters;
use super::{Problem, Surface, region, ridge, start};
use crate::likelihood::Nuisance;
use crate::linalg::Matrix;
use crate::optimize::{Minimum, Objective, Options, minimize};
use crate::{Error, Result};

/// The barrier's weights in turn. The last is what each root on the circle costs in log-likelihood.
const BARRIER_WEIGHTS: [f64; 4] = [0.3, 2e-2, 1e-3, 5e-5];
/// Past its first 100 steps, a climb gives up once the Kalman filter may have made this many multiplications.
const PATIENCE: usize = 4_000_000_000;
/// A climb that has used up its plain steps, and has an MA radius above this, goes on along the [`ridge`].
const RIDGE_RADIUS: f64 = 0.8;
/// A radius this near 1 is on the circle, to the accuracy of the invertible twin.
const ON_CIRCLE: f64 = 1.0 + 1e-7;

#[derive(Debug, Clone)]
pub struct Peak {
    pub point: Vec<f64>,
    /// In standard units.
    pub loglik: f64,
    pub converged: bool,
}

/// How far to climb.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    pub tolerance: f64,
    pub iterations: usize,
    /// The steps in the coefficients themselves, before the climb may turn to the [`ridge`].
    pub plain_steps: usize,
}

impl Effort {
    pub const FULL: Self = Self { tolerance: 1e-8, iterations: 2000, plain_steps: 10 };
    /// Enough for a peak that stands alone, and too few steps for rounding errors to choose the way.
    pub const DIRECT: Self = Self { iterations: 30, ..Self::FULL };
    /// Enough to tell whether a start leads anywhere.
    pub const SCOUT: Self = Self { tolerance: 1e-3, iterations: 80, plain_steps: usize::MAX };
    /// Enough to rule an order out.
    pub const GLANCE: Self = Self { tolerance: 1e-2, iterations: 20, ..Self::FULL };
    /// Enough to compare orders, or for one draw of a simulation.
    pub const ROUGH: Self = Self { tolerance: 1e-4, iterations: 150, ..Self::FULL };
    /// For a climb that the ridge's charts could not finish, as it heads for repeated MA roots on the circle.
    pub const CREEP: Self = Self { plain_steps: usize::MAX, ..Self::FULL };
}

/// The peak above the best start that has a likelihood.
pub fn first_peak(problem: &Problem, effort: Effort) -> Result<Peak> {
    for with_ma in [true, false] {
        if let Some(start) = start::least_squares(problem, with_ma)?
            && let Some(peak) = climb(problem, &start, effort)?
        {
            return Ok(peak);
        }
    }
    climb(problem, &Parameters::new(problem).point(), effort)?
        .ok_or_else(|| Error::data("the data has no likelihood under this model; lower the orders"))
}

/// The peak above `start`, or `None` if that has no likelihood.
pub fn climb(problem: &Problem, start: &[f64], effort: Effort) -> Result<Option<Peak>> {
    if let Some(rotation) = problem.rotation()? {
        return Ok(climb(&rotation.problem, &rotation.rotate(start), effort)?
            .map(|peak| rotation.restore_peak(peak)));
    }
    let mut search = Search::new(problem);
    let Some(mut found) = search.run(start, effort)? else { return Ok(None) };
    if search.has_left(&found.x, 1.0)? {
        found.x = pulled_inside(problem, &found.x, 0.97)?;
        for weight in BARRIER_WEIGHTS {
            search.barrier = weight;
            let effort = Effort { tolerance: effort.tolerance.max(1e-2 * weight), ..effort };
            let Some(closer) = search.run(&found.x, effort)? else { return Ok(None) };
            found = closer;
        }
    }
    search.make_invertible(&mut found.x)?;
    let loglik = search.rescale_noise(&mut found.x)?;
    Ok(loglik.map(|loglik| Peak { point: found.x, loglik, converged: found.converged }))
}

/// The point with each factor damped until its radius is at most `limit`.
pub fn pulled_inside(problem: &Problem, point: &[f64], limit: f64) -> Result<Vec<f64>> {
    let mut parameters = Parameters::at(problem, point);
    for factor in Factor::ALL {
        parameters.damp(factor, limit)?;
    }
    Ok(parameters.point())
}

pub struct Search<'a> {
    pub problem: &'a Problem,
    surface: Surface<'a>,
    /// The factors that have an invertible twin.
    folded: Vec<Factor>,
    /// The factors that nothing but the barrier keeps in the region.
    fenced: Vec<Factor>,
    barrier: f64,
    /// The steps that are left before the climb may turn to the ridge, if the form has one.
    steps_before_ridge: Option<usize>,
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem) -> Self {
        let form = &problem.form;
        let can_leave =
            |&factor: &Factor| form.orders[factor as usize] > 0 && (factor.is_ma() || form.conditional);
        let (folded, fenced) =
            Factor::ALL.into_iter().filter(can_leave).partition(|&factor| form.has_twin(factor));
        Self {
            problem,
            surface: Surface::new(problem, Nuisance::Profiled),
            folded,
            fenced,
            barrier: 0.0,
            steps_before_ridge: None,
        }
    }

    fn run(&mut self, start: &[f64], effort: Effort) -> Result<Option<Minimum>> {
        let max_iterations = effort.iterations.min(100 + PATIENCE / self.problem.unsettled_cost());
        let options = Options { tolerance: effort.tolerance, max_iterations, ..Options::default() };
        self.steps_before_ridge = ridge::suits(self.problem).then_some(effort.plain_steps);
        let Some(found) = minimize(self, start, options)? else { return Ok(None) };
        let is_on_ridge = !found.converged && self.is_on_ridge(&found.x) && !self.has_strayed(&found.x);
        self.steps_before_ridge = None;
        if is_on_ridge { ridge::follow(self, found, options).map(Some) } else { Ok(Some(found)) }
    }

    /// A trend's AR roots are held as tightly as the MA roots, and a chart would bend their path.
    fn is_on_ridge(&mut self, point: &[f64]) -> bool {
        if self.steps_before_ridge != Some(0) {
            return false;
        }
        self.surface.parameters.set(point);
        self.any_exceeds(&[Factor::Ma], RIDGE_RADIUS).unwrap_or(false)
            && !self.any_exceeds(&[Factor::Ar], self.radius_for(-2.0)).unwrap_or(true)
    }

    /// Whether a factor has left the region, with no barrier to bring it back.
    pub fn has_strayed(&mut self, point: &[f64]) -> bool {
        self.barrier == 0.0 && self.has_left(point, self.radius_for(5.0)).unwrap_or(true)
    }

    /// Gives the noise covariance its best scale, which the search leaves open, and returns the log-likelihood.
    fn rescale_noise(&mut self, point: &mut [f64]) -> Result<Option<f64>> {
        let Some(evaluation) = self.surface.evaluate(point)? else { return Ok(None) };
        point[self.problem.cells.len()..].iter_mut().for_each(|entry| *entry *= evaluation.scale);
        Ok(Some(evaluation.loglik))
    }

    /// The radius at which a root's weights grow by the factor `exp(growth)` over the sample.
    fn radius_for(&self, growth: f64) -> f64 {
        1.0 + growth / self.problem.n() as f64
    }

    fn any_exceeds(&self, factors: &[Factor], limit: f64) -> Result<bool> {
        let exceeds =
            |&factor: &Factor| region::exceeds(&self.surface.parameters.factors[factor as usize], limit);
        factors.iter().try_fold(false, |any, factor| Ok(any || exceeds(factor)?))
    }

    fn has_left(&mut self, point: &[f64], limit: f64) -> Result<bool> {
        if self.fenced.is_empty() {
            return Ok(false);
        }
        self.surface.parameters.set(point);
        self.any_exceeds(&self.fenced, limit)
    }

    /// Takes the twins, and damps what is still past the circle: large terms leave a twin few digits.
    fn make_invertible(&mut self, point: &mut [f64]) -> Result<()> {
        self.fold_beyond(ON_CIRCLE, point)?;
        let parameters = &mut self.surface.parameters;
        parameters.set(point);
        self.folded.iter().try_for_each(|&factor| parameters.damp(factor, ON_CIRCLE))?;
        point.copy_from_slice(&parameters.point());
        Ok(())
    }

    fn fold_beyond(&mut self, limit: f64, point: &mut [f64]) -> Result<bool> {
        let (parameters, mut moved) = (&mut self.surface.parameters, false);
        for &factor in &self.folded {
            parameters.set(point);
            let polynomial = &parameters.factors[factor as usize];
            if region::exceeds(polynomial, limit)?
                && let Some((terms, noise_cov)) =
                    region::invertible_twin(polynomial, &parameters.model.noise_cov)
            {
                parameters.replace(factor, &terms);
                parameters.model.noise_cov = noise_cov;
                point.copy_from_slice(&parameters.point());
                moved = true;
            }
        }
        Ok(moved)
    }
}

impl Objective for Search<'_> {
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        self.surface.parameters.set(point);
        // Far outside the circle the filter never settles, which is slow on a long series.
        if self.problem.n() > 1000 && self.any_exceeds(&Factor::MA_SIDE, self.radius_for(100.0))? {
            return Ok(None);
        }
        let Some(mut value) = self.surface.differentiate_as_set(gradient)? else { return Ok(None) };
        let parameters = &mut self.surface.parameters;
        for &factor in self.fenced.iter().filter(|_| self.barrier > 0.0) {
            let Some((height, slopes)) = region::barrier(&parameters.factors[factor as usize])? else {
                return Ok(None);
            };
            value -= self.barrier * height;
            parameters.add_factor_gradient(factor, -self.barrier, &slopes, gradient);
        }
        gradient.iter_mut().for_each(|slope| *slope = -*slope);
        Ok(Some(-value))
    }

    fn inverse_curvature(&mut self, point: &[f64]) -> Result<Option<Matrix>> {
        Ok(inverse_information(self.problem, point))
    }

    fn fold(&mut self, point: &mut [f64]) -> Result<bool> {
        self.fold_beyond(self.radius_for(5.0), point)
    }

    fn should_abandon(&mut self, point: &[f64], _value: f64) -> bool {
        self.steps_before_ridge = self.steps_before_ridge.map(|steps| steps.saturating_sub(1));
        self.has_strayed(point) || self.is_on_ridge(point)
    }
}
