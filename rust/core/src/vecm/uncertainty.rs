//! What estimation adds to the uncertainty of responses and forecasts. The rank is taken as known.

use super::{Form, estimate};
use crate::bands::{Bands, Plan, bands};
use crate::linalg::vector::add_scaled;
use crate::linalg::{self, Matrix};
use crate::moments::{Factor, Precision};
use crate::process::Response;
use crate::var::{Outlook, Resampler, Sample};
use crate::{Result, exec};

/// The step of the forecasts' derivatives, in standard errors.
const STEP: f64 = 1e-3;

/// Percentile bands of a response, by the residual bootstrap. Each draw estimates `beta` again.
pub fn bootstrap(
    form: &Form,
    sample: &Sample,
    (coefficients, rank): (&Matrix, usize),
    response: Response,
    (draws, level, seed): (usize, f64, u64),
) -> Result<Bands> {
    let (layout, k) = (&form.layout, form.layout.k);
    // The resampler reads a mask for its count of each equation's coefficients.
    let count = layout.regressors() + rank - k;
    let free: Vec<bool> = (0..k).flat_map(|_| (0..layout.regressors()).map(|j| j < count)).collect();
    let resampler = Resampler::new(layout, sample, Some(&free), coefficients)?;
    let refit = |sample: &Sample| {
        let factor = layout.factor(sample, Precision::Rough)?;
        let root = form.root(&factor);
        let estimates = estimate(form, &root, &form.canonical(&root)?, rank, factor.nobs);
        response.of(&layout.process(&estimates.coefficients(form), estimates.noise_cov()))
    };
    let cells = response.horizons() * k * k;
    let flops = 2 * resampler.flops() + 6 * cells * layout.regressors();
    let plan = Plan { draws, cells, level, together: resampler.together(), flops };
    bands(&plan, |numbers| resampler.map(numbers, seed, refit))
}

/// The delta-method variance of the forecasts of `ahead`'s last `steps` rows, `[step][series]`.
///
/// The estimates' error is a sum of independent rank-one tables, and each moves the forecasts. The
/// coefficients of `z` and of the relations err with the noise, and the free ones of `x` along `alpha`.
pub fn estimation_variances(
    form: &Form,
    factor: &Factor,
    rank: usize,
    ahead: &Sample,
    steps: usize,
) -> Result<Vec<f64>> {
    let (layout, root) = (&form.layout, form.root(factor));
    let estimates = estimate(form, &root, &form.canonical(&root)?, rank, factor.nobs).normalized(form)?;
    let (coefficients, mut whitener) = (estimates.coefficients(form), estimates.regressors(form));
    let size = whitener.rows();
    linalg::compress(whitener.view().times(root.block(0..size, 0..size)))
        .view()
        .solve_lower(whitener.view_mut());
    let whitener = form.on_levels(&whitener);
    let mut along_alpha = estimates.alpha.clone();
    estimates.relation_root().view().solve_lower(along_alpha.view_mut().t());

    let noise_cov = estimates.noise_cov();
    let mean = |error: &Matrix, step: f64| {
        let mut moved = coefficients.clone();
        moved.add_scaled(step, error);
        Outlook::new(layout, ahead, &moved, noise_cov.clone(), steps).map(|outlook| outlook.ahead().to_vec())
    };
    let flops = (size * layout.k * layout.k).saturating_mul(20 * steps * size + 100_000);
    let by_row = exec::map(0..size, flops, |row| {
        let loadings = if row < form.short_run() + rank { &estimates.noise_root } else { &along_alpha };
        let mut variances = vec![0.0; steps * layout.k];
        for column in 0..loadings.cols() {
            exec::checkpoint()?;
            let error =
                Matrix::from_fn(layout.k, whitener.cols(), |i, j| loadings[(i, column)] * whitener[(row, j)]);
            for ((variance, up), down) in
                variances.iter_mut().zip(mean(&error, STEP)?).zip(mean(&error, -STEP)?)
            {
                *variance += ((up - down) / (2.0 * STEP)).powi(2);
            }
        }
        Ok(variances)
    })?;
    let mut total = vec![0.0; steps * layout.k];
    by_row.iter().for_each(|variances| add_scaled(&mut total, 1.0, variances));
    Ok(total)
}
