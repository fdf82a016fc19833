//! The covariance of the estimates, from the observed information, and what follows by the delta method.
//!
//! The gradient is differenced along the axes of the expected information, where the Hessian is near
//! the identity, so nearly collinear series lose no digits. That costs one gradient for each parameter.

use super::information::inverse_information;
use super::{Problem, Surface};
use crate::exec::{self, Progress};
use crate::likelihood::Nuisance;
use crate::linalg::vector::{add_scaled, norm};
use crate::linalg::{self, Matrix};
use crate::rows::Rows;
use crate::{Error, Result};

/// In standard errors.
const STEP: f64 = 1e-5;
/// How many axes one task takes.
const TOGETHER: usize = 16;

#[derive(Debug, Clone)]
pub struct Uncertainty {
    /// Each row is an independent error of the point, one standard deviation long.
    pub axes: Matrix,
    /// False if the likelihood does not curve down in every direction.
    ///
    /// The expected information then stands in wherever it is the greater.
    pub observed: bool,
}

impl Uncertainty {
    pub fn at(problem: &Problem, point: &[f64]) -> Result<Self> {
        if let Some(rotation) = problem.rotation()? {
            let Self { axes, observed } = Self::at(&rotation.problem, &rotation.rotate(point))?;
            let restored = axes.values().chunks(point.len()).flat_map(|axis| rotation.restore(axis));
            return Ok(Self {
                axes: Matrix::from_vec(point.len(), point.len(), restored.collect()),
                observed,
            });
        }
        let expected = inverse_information(problem, point).and_then(linalg::cholesky).ok_or_else(|| {
            Error::data("the estimates are too extreme to have standard errors; lower the orders")
        })?;
        let mut axes = expected.t().to_matrix();
        let Some(curvature) = curvature(problem, point, &axes)? else {
            return Ok(Self { axes, observed: false });
        };
        if let Some(root) = linalg::cholesky(curvature.clone()) {
            root.view().solve_lower(axes.view_mut());
            return Ok(Self { axes, observed: true });
        }
        let (bends, directions) = linalg::symmetric_eigen(&curvature)?;
        let root =
            Matrix::from_fn(point.len(), point.len(), |i, j| directions[(j, i)] / bends[i].max(1.0).sqrt());
        Ok(Self { axes: root.times(&axes), observed: false })
    }

    /// The errors of the table of coefficients, with a row for each axis.
    pub fn of_coefficients(&self, problem: &Problem, point: &[f64]) -> Matrix {
        self.carried(problem, point, |point| problem.coefficients(point).into_vec())
    }

    /// The standard errors of the process's AR terms, and then of its MA terms.
    pub fn of_lags(&self, problem: &Problem, point: &[f64]) -> Vec<f64> {
        let lags = |point: &[f64]| {
            let process = problem.process(point);
            [process.ar.values(), process.ma.values()].concat()
        };
        self.carried(problem, point, lags).column_norms()
    }

    /// The errors of a function that is linear in each coefficient alone, so that any step gives its slope.
    fn carried(&self, problem: &Problem, point: &[f64], function: impl Fn(&[f64]) -> Vec<f64>) -> Matrix {
        let (base, free) = (function(point), problem.cells.len());
        let mut slopes = Matrix::zeros(free, base.len());
        for at in 0..free {
            let mut moved = point.to_vec();
            moved[at] += 1.0;
            slopes.row_mut(at).copy_from_slice(&function(&moved));
            add_scaled(slopes.row_mut(at), -1.0, &base);
        }
        self.axes.block(0..point.len(), 0..free).times(slopes.view())
    }
}

/// A forecast, with the variance that the point's errors, `axes`, give its mean added to the noise's.
pub fn uncertain_forecast(
    problem: &Problem,
    point: &[f64],
    axes: &Matrix,
    steps: usize,
    exog: Option<Rows>,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (mean, mut stderr) = problem.forecast(point, steps, exog)?;
    let (base, size) = (problem.outlook(point, steps, exog)?.mean, point.len());
    for group in exec::chunks(0..size, TOGETHER) {
        let slopes = exec::map(group, TOGETHER * problem.flops(), |axis| {
            slope_along(point, axes.row(axis), &base, |moved| match problem.outlook(moved, steps, exog) {
                Err(Error::Argument(_)) => Ok(None),
                outlook => Ok(Some(outlook?.mean)),
            })
        })?;
        for slope in slopes.iter().flatten() {
            let scales = problem.units[..problem.form.k].iter().map(|unit| unit.scale).cycle();
            for ((stderr, slope), scale) in stderr.iter_mut().zip(slope).zip(scales) {
                *stderr = norm(&[*stderr, slope * scale]);
            }
        }
    }
    Ok((mean, stderr))
}

/// Minus the Hessian of the log-likelihood in the coordinates of `axes`.
fn curvature(problem: &Problem, point: &[f64], axes: &Matrix) -> Result<Option<Matrix>> {
    let (size, progress) = (point.len(), Progress::start(point.len()));
    let gradient = |surface: &mut Surface, point: &[f64]| {
        let mut gradient = vec![0.0; size];
        Ok(surface.differentiate(point, &mut gradient)?.map(|_| gradient))
    };
    let Some(base) = gradient(&mut Surface::new(problem, Nuisance::KnownScale), point)? else {
        return Ok(None);
    };
    let together = size.div_ceil(2).min(TOGETHER);
    let slopes = exec::map(exec::chunks(0..size, together), size * problem.flops(), |group| {
        let mut surface = Surface::new(problem, Nuisance::KnownScale);
        let slope = |axis| {
            progress.advance(1);
            slope_along(point, axes.row(axis), &base, |moved| gradient(&mut surface, moved))
        };
        group.map(slope).collect::<Result<Vec<_>>>()
    })?;
    let Some(rows) = slopes.into_iter().flatten().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let mut curvature = Matrix::from_vec(size, size, rows.concat()).view().times(axes.t()).scaled(-1.0);
    curvature.symmetrize();
    Ok(Some(curvature))
}

/// The derivative along `axis` of a function whose value at `point` is `base`, from a side where it exists.
fn slope_along(
    point: &[f64],
    axis: &[f64],
    base: &[f64],
    mut function: impl FnMut(&[f64]) -> Result<Option<Vec<f64>>>,
) -> Result<Option<Vec<f64>>> {
    for step in [STEP, -STEP] {
        let mut moved = point.to_vec();
        add_scaled(&mut moved, step, axis);
        if let Some(values) = function(&moved)? {
            return Ok(Some(values.iter().zip(base).map(|(value, base)| (value - base) / step).collect()));
        }
    }
    Ok(None)
}
