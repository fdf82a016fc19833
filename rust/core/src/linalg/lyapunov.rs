//! The discrete Lyapunov and Riccati equations, both by doubling.

use super::{Matrix, solve};
use crate::{Result, exec};

/// Solves `X = A X A' + Q`. It sums `A^j Q A'^j`, doubling the number of terms at each step. `None` if the sum diverges.
pub fn lyapunov(a: &Matrix, q: Matrix) -> Result<Option<Matrix>> {
    let (mut power, mut sum) = (a.clone(), q);
    for _ in 0..64 {
        exec::checkpoint()?;
        let added = power.sandwich(&sum);
        sum.add_scaled(1.0, &added);
        if !sum.diagonal().all(f64::is_finite) {
            break;
        }
        if is_negligible(&added, &sum) {
            sum.symmetrize();
            return Ok(Some(sum));
        }
        power = power.times(&power);
    }
    Ok(None)
}

/// Solves `X = A X (I + G X)^-1 A' + Q`, the steady state of a Kalman filter. `None` if there is none.
///
/// Each step doubles the number of filter steps taken from `X = 0`.
pub fn riccati(mut a: Matrix, mut g: Matrix, q: Matrix) -> Result<Option<Matrix>> {
    let (size, mut x) = (a.rows(), q);
    for _ in 0..64 {
        exec::checkpoint()?;
        let mut coupling = x.times(&g);
        coupling.add_scaled(1.0, &Matrix::identity(size));
        let Some(solved) = solve(&coupling, Matrix::side_by_side(&[a.view(), x.view()])) else { break };
        let (damped_a, damped_x) = (solved.block(0..size, 0..size), solved.block(0..size, size..2 * size));
        let added = a.sandwich(&damped_x.to_matrix());
        g.add_scaled(1.0, &a.t().times(g.view().times(damped_a).view()));
        a = a.view().times(damped_a);
        x.add_scaled(1.0, &added);
        x.symmetrize();
        if is_negligible(&added, &x) {
            return Ok(Some(x));
        }
    }
    Ok(None)
}

/// Each variance is compared with itself, so the test does not depend on units.
fn is_negligible(added: &Matrix, sum: &Matrix) -> bool {
    added.diagonal().zip(sum.diagonal()).all(|(added, sum)| added.abs() <= 1e-17 * sum.abs())
}
