//! The estimates' covariance from the observed information, and what it adds to a forecast's variance.
//!
//! The likelihood with the regression and the scale profiled out has the same curvature in the AR and
//! MA coefficients `c` as the full one's inverse gives. The regression coefficients `b(c)` add their
//! own variance given `c` to what they inherit through `db / dc`.

use super::objective::{bounded_inverse, information};
use super::{Arima, Data, Problem, Surface};
use crate::likelihood::Nuisance;
use crate::linalg::vector::norm;
use crate::linalg::{self, Matrix};
use crate::optimize::{Objective, hessian};
use crate::rows::Rows;
use crate::{Result, exec};

/// Minus the log-likelihood along directions in which the coefficients have about unit variance.
struct Whitened<'a> {
    surface: Surface<'a>,
    estimate: &'a [f64],
    /// A column for each direction.
    directions: Matrix,
}

impl Whitened<'_> {
    fn coefficients(&self, x: &[f64]) -> Vec<f64> {
        self.estimate
            .iter()
            .zip(self.directions.times_vector(x))
            .map(|(estimate, change)| estimate + change)
            .collect()
    }
}

impl Objective for Whitened<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        let mut slopes = vec![0.0; self.estimate.len()];
        let found = self.surface.differentiate(&self.coefficients(x), &mut slopes)?;
        for (j, slope) in gradient.iter_mut().enumerate() {
            *slope = -(0..slopes.len()).map(|i| self.directions[(i, j)] * slopes[i]).sum::<f64>();
        }
        Ok(found.map(|found| -found.loglik))
    }
}

/// The step of a finite difference, in standard errors.
const STEP: f64 = 1e-4;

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
        let Some(mut objective) = self.whitened(&problem, searched)? else { return Ok(None) };
        let Some(found) = objective.surface.evaluate(self.coefficients())? else { return Ok(None) };
        // The conditional likelihood is stretched over all rows.
        let stretch = (found.count as f64 / problem.nobs as f64).sqrt();

        let own = found.coefficient_root().scaled(found.scale.sqrt());
        for j in 0..regressors.len() {
            let change = problem.change(&Vec::from_iter((0..own.rows()).map(|i| own[(i, j)])));
            regressors.iter().zip(change).for_each(|(&at, change)| root[(at, searched.len() + j)] = change);
        }
        for j in 0..searched.len() {
            (0..count).for_each(|at| root[(at, j)] = objective.directions[(at, j)]);
            if !regressors.is_empty() {
                let Some(slopes) = objective.regression_slopes(j, &found.coefficients())? else {
                    return Ok(None);
                };
                regressors
                    .iter()
                    .zip(problem.change(&slopes))
                    .for_each(|(&at, change)| root[(at, j)] = change);
            }
        }
        Ok(Some(root.scaled(stretch)))
    }

    /// The objective along directions that make its Hessian the identity.
    fn whitened<'a>(&'a self, problem: &'a Problem, searched: &[usize]) -> Result<Option<Whitened<'a>>> {
        let (spec, estimate) = (&self.spec, self.coefficients());
        let expected = information(&spec.order, estimate, problem.nobs).select(searched, searched);
        let Some(root) = bounded_inverse(expected).and_then(linalg::cholesky) else { return Ok(None) };
        let mut directions = Matrix::zeros(estimate.len(), searched.len());
        searched.iter().enumerate().for_each(|(i, &at)| directions.row_mut(at).copy_from_slice(root.row(i)));
        let surface = Surface::new(problem, &spec.order, spec.method, Nuisance::Profiled);
        let mut objective = Whitened { surface, estimate, directions };
        // Near a unit root, the likelihood bends over a distance that shrinks with the number of rows.
        let steps = vec![STEP / (1.0 + problem.nobs as f64 / 1e3).sqrt(); searched.len()];
        let observed = hessian(&mut objective, &vec![0.0; searched.len()], &steps)?;
        let Some(observed_root) = observed.and_then(linalg::cholesky) else { return Ok(None) };
        objective.directions = objective.directions.view().times(observed_root.view().invert_lower().t());
        Ok(Some(objective))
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

impl Whitened<'_> {
    /// How the sample's regression coefficients change along direction `j`, from `centre` at the estimate.
    fn regression_slopes(&mut self, j: usize, centre: &[f64]) -> Result<Option<Vec<f64>>> {
        let mut x = vec![0.0; self.directions.cols()];
        for step in [1e-5, -1e-5, 1e-8, -1e-8] {
            x[j] = step;
            if let Some(moved) = self.surface.evaluate(&self.coefficients(&x))? {
                return Ok(Some(
                    moved.coefficients().iter().zip(centre).map(|(a, b)| (a - b) / step).collect(),
                ));
            }
        }
        Ok(None)
    }
}
