//! The Hessian by central differences of the gradient.

use super::{Objective, Point};
use crate::linalg::Matrix;
use crate::{Result, exec};

/// `steps` should be about a thousandth of each parameter's standard error. A step that leaves the
/// domain is shortened; `None` if that does not help.
pub fn hessian(objective: &mut impl Objective, x: &[f64], steps: &[f64]) -> Result<Option<Matrix>> {
    let mut hessian = Matrix::zeros(x.len(), x.len());
    for (i, &step) in steps.iter().enumerate() {
        let Some(row) = differences(objective, x, i, step)? else { return Ok(None) };
        hessian.row_mut(i).copy_from_slice(&row);
    }
    hessian.symmetrize();
    Ok(Some(hessian))
}

fn differences(
    objective: &mut impl Objective,
    x: &[f64],
    i: usize,
    longest: f64,
) -> Result<Option<Vec<f64>>> {
    for step in [longest, 1e-2 * longest, 1e-4 * longest] {
        exec::checkpoint()?;
        let mut moved = |step: f64| {
            let mut x = x.to_vec();
            x[i] += step;
            Point::at(objective, x)
        };
        if let (Some(up), Some(down)) = (moved(step)?, moved(-step)?) {
            return Ok(Some(
                up.gradient.iter().zip(down.gradient).map(|(a, b)| (a - b) / (2.0 * step)).collect(),
            ));
        }
    }
    Ok(None)
}
