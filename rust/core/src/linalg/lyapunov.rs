//! The discrete Lyapunov equation `X = A X A' + Q`.

use super::Matrix;
use crate::{Result, exec};

/// Sums `A^j Q A'^j`, doubling the number of terms at each step. `None` if the sum diverges.
pub fn lyapunov(a: &Matrix, q: Matrix) -> Result<Option<Matrix>> {
    let (mut power, mut sum) = (a.clone(), q);
    for _ in 0..64 {
        exec::checkpoint()?;
        let added = power.sandwich(&sum);
        sum.add_scaled(1.0, &added);
        if !sum.diagonal().all(f64::is_finite) {
            break;
        }
        // Each variance is compared with itself, so the test does not depend on units.
        if added.diagonal().zip(sum.diagonal()).all(|(added, sum)| added.abs() <= 1e-17 * sum.abs()) {
            sum.symmetrize();
            return Ok(Some(sum));
        }
        power = power.times(&power);
    }
    Ok(None)
}
