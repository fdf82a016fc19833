//! What estimation adds to the uncertainty of responses and forecasts. The rank is taken as known.

use super::Form;
use crate::Result;
use crate::bands::{Bands, Plan, bands};
use crate::linalg::Matrix;
use crate::linalg::vector::add_scaled;
use crate::moments::{Factor, Precision};
use crate::process::Response;
use crate::var::{Outlook, Resampler, Sample};

/// Percentile bands of a response, by the residual bootstrap. Each draw estimates `beta` again.
pub fn bootstrap(
    form: &Form,
    sample: &Sample,
    (coefficients, rank): (&Matrix, usize),
    response: Response,
    (draws, level, seed): (usize, f64, u64),
) -> Result<Bands> {
    let (layout, k) = (&form.layout, form.layout.k);
    // An equation has a coefficient for each relation, in place of one for each series' level.
    let slopes = vec![layout.regressors() + rank - k; k];
    let resampler = Resampler::new(layout, sample, &slopes, coefficients)?;
    let refit = |sample: &Sample| {
        let estimates = form.fit(&layout.factor(sample, Precision::Rough)?, Some(rank))?;
        response.of(&layout.process(&estimates.coefficients(form), estimates.noise_cov()))
    };
    let cells = response.horizons() * k * k;
    let flops = 2 * resampler.flops() + 6 * cells * layout.regressors();
    let plan = Plan { draws, cells, level, together: resampler.together(), flops };
    bands(&plan, |numbers| resampler.map(numbers, seed, refit))
}

/// The delta-method variance of the forecasts of `ahead`'s last `steps` rows, `[step][series]`.
///
/// The estimates' error disturbs each row ahead by its product with that row's regressors. Once those are
/// whitened, each has an independent vector of errors: with the noise's covariance for `z` and the
/// relations, and along `alpha` for the free entries of `x`.
pub fn estimation_variances(
    form: &Form,
    factor: &Factor,
    rank: usize,
    ahead: &Sample,
    steps: usize,
) -> Result<Vec<f64>> {
    let (layout, estimates) = (&form.layout, form.fit(factor, Some(rank))?.normalized(form)?);
    let coefficients = estimates.coefficients(form);
    let outlook = Outlook::new(layout, ahead, &coefficients, estimates.noise_cov(), steps)?;
    let whitened = estimates.whiten(form, &outlook.predicted_regressors(layout, ahead)?);
    let mut along_alpha = estimates.alpha.clone();
    estimates.relation_root().view().solve_lower(along_alpha.view_mut().t());

    let part = |root, columns| {
        outlook.disturbance_variances(root, vec![whitened.block(0..whitened.rows(), columns).to_matrix()])
    };
    let given_beta = form.short_run() + rank;
    let mut variances = part(&estimates.noise_root, 0..given_beta)?;
    add_scaled(&mut variances, 1.0, &part(&along_alpha, given_beta..whitened.cols())?);
    Ok(variances)
}
