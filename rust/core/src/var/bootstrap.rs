//! The residual bootstrap: each draw rebuilds the sample from resampled errors, and fits it again.

use super::{Layout, Mask, Resampler, Sample, estimate};
use crate::Result;
use crate::bands::{Bands, Plan, bands};
use crate::linalg::Matrix;
use crate::moments::Precision;
use crate::process::Response;

/// Percentile bands of a response.
pub fn bootstrap(
    layout: &Layout,
    sample: &Sample,
    mask: Mask,
    coefficients: &Matrix,
    response: Response,
    (draws, level, seed): (usize, f64, u64),
) -> Result<Bands> {
    let m = layout.regressors();
    let slopes = |i: usize| mask.map_or(m, |mask| mask[i * m..][..m].iter().filter(|&&free| free).count());
    let resampler = Resampler::new(layout, sample, &Vec::from_iter((0..layout.k).map(slopes)), coefficients)?;
    let refit = |sample: &Sample| {
        let estimates = estimate(layout, &layout.factor(sample, Precision::Rough)?, mask, false)?;
        response.of(&layout.process(&estimates.coefficients, estimates.noise_cov()))
    };
    let cells = response.horizons() * layout.k * layout.k;
    let flops = resampler.flops() + 6 * cells * layout.regressors();
    let plan = Plan { draws, cells, level, together: resampler.together(), flops };
    bands(&plan, |numbers| resampler.map(numbers, seed, refit))
}
