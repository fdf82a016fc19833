//! What estimating the coefficients adds to each forecast's variance, to first order.
//!
//! Coefficient errors disturb a row by their product with its regressors, and the AR recursion carries the
//! disturbances on. They start after the last row with an observed value, so empty last rows are rows ahead.

use super::estimate::sensitivities;
use super::{Layout, Mask, Outlook, Sample};
use crate::linalg::vector::{add_scaled, dot};
use crate::linalg::{self, Matrix};
use crate::moments::Factor;
use crate::process::require_finite;
use crate::rows::Rows;
use crate::{Result, exec, limits};

/// A plain VAR averages over forecast origins like those in the sample, which is Luetkepohl's
/// `Omega(h) / nobs`. With regressors or a mask, the origin is the real one.
pub fn estimation_variances(
    layout: &Layout,
    sample: &Sample,
    factor: &Factor,
    mask: Mask,
    coefficients: &Matrix,
    outlook: &Outlook,
) -> Result<Vec<f64>> {
    let sensitivities = sensitivities(layout, factor, mask)?;
    let loadings: Vec<Matrix> = if mask.is_none() && layout.exog_k == 0 {
        let rows = outlook.unseen_rows(layout, sample);
        vec![average_loadings(layout, factor, coefficients, &sensitivities[0], rows)?]
    } else {
        let regressors = outlook.unseen_regressors(layout, sample)?;
        sensitivities.iter().map(|sensitivity| regressors.view().times(sensitivity.t())).collect()
    };
    outlook.disturbance_variances(&outlook.process.noise_root()?, loadings)
}

impl Outlook {
    fn unseen_rows(&self, layout: &Layout, sample: &Sample) -> usize {
        let predicted = self.path.len() / layout.k - layout.lags;
        predicted.min(sample.y.n() - sample.y.observed_span().end)
    }

    /// The constant and the regressors of each row after the last observed one, with forecasts for unknown lags.
    pub fn unseen_regressors(&self, layout: &Layout, sample: &Sample) -> Result<Matrix> {
        let mut y = sample.y.values().to_vec();
        let first = y.len() - self.path.len();
        let unknown = y[first..].iter_mut().zip(&self.path).filter(|(y, _)| y.is_nan());
        unknown.for_each(|(y, &expected)| *y = expected);
        let design = layout.design(&Sample { y: Rows::new(&y, layout.k), ..*sample })?;
        let (end, count, m) = (sample.y.n(), self.unseen_rows(layout, sample), layout.regressors());
        limits::array_size("the forecast", &[count, m + 1])?;
        let row = |t| std::iter::once(1.0).chain(design.row(t).into_iter().take(m));
        Ok(Matrix::from_vec(count, m + 1, (end - count..end).flat_map(row).collect()))
    }

    /// The variances, in the rows ahead, of `x[t] = sum_i ar[i] x[t-1-i] + root E loadings[t]` for a standard normal `E`.
    ///
    /// `loadings` has a row for each unseen row. There is one such matrix for each equation, or one for all.
    pub fn disturbance_variances(&self, root: &Matrix, mut loadings: Vec<Matrix>) -> Result<Vec<f64>> {
        let (k, width, rows) = (root.rows(), root.cols(), loadings[0].rows());
        // Only the inner products of its rows matter.
        if let [shared] = &mut loadings[..]
            && rows < shared.cols()
        {
            *shared = linalg::semidefinite_root(&shared.view().gram());
        }
        let mut effects = vec![0.0; limits::array_size("the forecast", &[rows, k, width])?];
        let mut variances = vec![0.0; self.steps * k];
        for error in (0..loadings[0].cols()).filter(|_| width > 0) {
            exec::checkpoint()?;
            effects.fill(0.0);
            for (t, block) in effects.chunks_mut(k * width).enumerate() {
                for ((i, effect), loading) in block.chunks_mut(width).enumerate().zip(loadings.iter().cycle())
                {
                    add_scaled(effect, loading[(t, error)], root.row(i));
                }
            }
            self.process.ar.recurse(&mut effects, width, 1)?;
            let ahead = effects[(rows - self.steps) * k * width..].chunks(width);
            variances.iter_mut().zip(ahead).for_each(|(variance, effect)| *variance += dot(effect, effect));
        }
        require_finite(&variances)?;
        Ok(variances)
    }
}

/// Loadings whose inner products are `tr(B^i' G^-1 B^j G) / nobs`, where `B` moves the regressors
/// one step on and `G` is their second moment. The columns of `G`'s root stand in for all origins.
fn average_loadings(
    layout: &Layout,
    factor: &Factor,
    coefficients: &Matrix,
    whitener: &Matrix,
    steps: usize,
) -> Result<Matrix> {
    let (k, m, first_lag) = (layout.k, layout.regressors(), 1 + layout.outside());
    let (root_n, means) = ((factor.nobs as f64).sqrt(), factor.means());
    let mut origins = Matrix::from_fn(m + 1, m + 1, |i, j| match (i, j) {
        (0, 0) => f64::from(factor.has_constant),
        (0, _) => 0.0,
        (_, 0) => means[i - 1],
        _ => factor.lower[(i - 1, j - 1)] / root_n,
    });
    let mut loadings = Vec::with_capacity(limits::array_size("the forecast", &[steps, m + 1, m + 1])?);
    for _ in 0..steps {
        exec::checkpoint()?;
        loadings.extend(whitener.times(&origins).into_vec());
        let next = coefficients.times(&origins);
        if layout.has_slope {
            origins[(1, 0)] += 1.0;
        }
        if layout.lags > 0 {
            let lags = &mut origins.values_mut()[first_lag * (m + 1)..];
            lags.rotate_right(k * (m + 1));
            lags[..k * (m + 1)].copy_from_slice(next.values());
        }
    }
    Ok(Matrix::from_vec(steps, (m + 1) * (m + 1), loadings))
}
