//! The estimates' covariance from the observed information, and what it adds to a forecast's variance.
//!
//! The likelihood with the regression and the scale profiled out has the same curvature in the AR and
//! MA coefficients `c` as the full one's inverse gives. The regression coefficients `b(c)` add their
//! own variance given `c` to what they inherit through `db / dc`.

use super::objective::Climber;
use super::{Arima, Data, Problem};
use crate::likelihood::Evaluation;
use crate::linalg::vector::{add_scaled, norm};
use crate::linalg::{self, Matrix};
use crate::optimize::{Objective, hessian};
use crate::rows::Rows;
use crate::{Result, exec};

/// The step of a finite difference, in standard errors.
const STEP: f64 = 1e-4;

/// Minus the log-likelihood along directions in which the estimates have about unit variance.
///
/// They lie in the search's coordinates, where the likelihood stays smooth near an AR unit root.
struct Whitened<'a> {
    climber: Climber<'a>,
    centre: Vec<f64>,
    /// A row for each direction.
    directions: Matrix,
}

impl Objective for Whitened<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        let value = self.climber.evaluate(&self.coordinates(x), gradient)?;
        gradient.copy_from_slice(&self.directions.times_vector(gradient));
        Ok(value)
    }
}

impl<'a> Whitened<'a> {
    /// With directions that make the Hessian the identity, or `None` if it is not positive definite.
    fn new(problem: &'a Problem, model: &Arima) -> Result<Option<Self>> {
        let mut climber = Climber::new(problem, &model.spec);
        let Some(centre) = climber.coordinates(model.coefficients()) else { return Ok(None) };
        let root = climber.inverse_curvature(&centre)?.and_then(linalg::cholesky);
        let Some(root) = root.filter(|_| !climber.is_at_the_limit()) else { return Ok(None) };
        let (mut whitened, count) = (Self { climber, centre, directions: root.t().to_matrix() }, root.rows());
        // Near the unit circle, the likelihood bends over a distance that shrinks with the number of rows.
        let steps = vec![STEP / (1.0 + problem.nobs as f64 / 1e3).sqrt(); count];
        let observed = hessian(&mut whitened, &vec![0.0; count], &steps)?;
        let Some(observed_root) = observed.and_then(linalg::cholesky) else { return Ok(None) };
        observed_root.view().solve_lower(whitened.directions.view_mut());
        Ok(Some(whitened))
    }

    fn coordinates(&self, x: &[f64]) -> Vec<f64> {
        let mut coordinates = self.centre.clone();
        x.iter()
            .enumerate()
            .for_each(|(j, &step)| add_scaled(&mut coordinates, step, self.directions.row(j)));
        coordinates
    }

    /// The coefficients, and the likelihood there, `step` along direction `j`.
    fn along(&mut self, j: usize, step: f64) -> Result<Option<(Vec<f64>, Evaluation)>> {
        let x: Vec<f64> = (0..self.centre.len()).map(|i| if i == j { step } else { 0.0 }).collect();
        let coefficients = self.climber.move_to(&self.coordinates(&x)).to_vec();
        Ok(self.climber.surface.evaluate(&coefficients)?.map(|found| (coefficients, found)))
    }
}

impl Arima {
    /// `R` such that `R R'` is the parameters' covariance. A fixed parameter has a row of zeros.
    ///
    /// `None` where the likelihood does not curve down in every direction.
    pub fn covariance_root(&self, data: Data) -> Result<Option<Matrix>> {
        let (spec, count) = (&self.spec, self.spec.order.coefficients());
        let free: Vec<usize> = (0..self.params.len()).filter(|&at| spec.fixed_value(at).is_none()).collect();
        let (searched, regressors) = free.split_at(free.partition_point(|&at| at < count));
        let mut root = Matrix::zeros(self.params.len(), free.len());
        if self.sigma2 == 0.0 {
            return Ok(Some(root));
        }
        let problem = Problem::new(data, spec, self.boxcox)?;
        let Some(mut whitened) = Whitened::new(&problem, self)? else { return Ok(None) };
        let Some((_, found)) = whitened.along(0, 0.0)? else { return Ok(None) };
        let mut write = |column: usize, rows: &mut dyn Iterator<Item = usize>, values: Vec<f64>| {
            rows.zip(values).for_each(|(at, value)| root[(at, column)] = value);
        };
        let slopes = |to: &[f64], from: &[f64]| {
            Vec::from_iter(to.iter().zip(from).map(|(to, from)| (to - from) / STEP))
        };
        for j in 0..searched.len() {
            let (Some(up), Some(down)) = (whitened.along(j, 0.5 * STEP)?, whitened.along(j, -0.5 * STEP)?)
            else {
                return Ok(None);
            };
            write(j, &mut (0..count), slopes(&up.0, &down.0));
            write(
                j,
                &mut regressors.iter().copied(),
                problem.change(&slopes(&up.1.coefficients(), &down.1.coefficients())),
            );
        }
        let own = found.coefficient_root().t().to_matrix().scaled(found.scale.sqrt());
        for j in 0..regressors.len() {
            write(searched.len() + j, &mut regressors.iter().copied(), problem.change(own.row(j)));
        }
        // A conditional likelihood is stretched over all the rows.
        Ok(Some(root.scaled((found.count as f64 / problem.nobs as f64).sqrt())))
    }

    /// The standard error that the parameters' own add to each step of the forecast, by the delta method.
    pub fn estimation_stderr(
        &self,
        data: Data,
        exog: Option<Rows>,
        steps: usize,
        root: &Matrix,
    ) -> Result<Vec<f64>> {
        let centre = self.predict(data, exog, steps)?;
        let mut slopes = Matrix::zeros(steps, root.cols());
        for j in 0..root.cols() {
            let (step, moved) = self.nudged(root, j);
            let moved = moved.predict(data, exog, steps)?;
            (0..steps).for_each(|h| slopes[(h, j)] = (moved.mean()[h] - centre.mean()[h]) / step);
            exec::checkpoint()?;
        }
        Ok((0..steps).map(|h| norm(slopes.row(h))).collect())
    }

    /// The model a short step along column `j` of `root`, short enough to stay stationary.
    fn nudged(&self, root: &Matrix, j: usize) -> (f64, Self) {
        // The forecast is linear in the regression coefficients, and a long step keeps its digits.
        let is_linear = (0..self.coefficients().len()).all(|at| root[(at, j)] == 0.0);
        let (mut step, mut moved) = (if is_linear { 1.0 } else { 1e-3 }, self.clone());
        let is_stationary = |model: &Self| {
            let factors = model.spec.order.factors();
            factors
                .iter()
                .filter(|factor| factor.is_ar())
                .all(|factor| factor.partials(&model.params).is_some())
        };
        loop {
            (0..root.rows()).for_each(|at| moved.params[at] = self.params[at] + step * root[(at, j)]);
            if is_stationary(&moved) || !is_stationary(self) {
                return (step, moved);
            }
            step *= -0.1;
        }
    }
}
