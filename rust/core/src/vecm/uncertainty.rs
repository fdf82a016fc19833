//! What estimation adds to the uncertainty of responses and forecasts. The rank is taken as known.

use super::Form;
use crate::bands::{Bands, Plan, bands};
use crate::linalg::vector::{add_scaled, dot};
use crate::linalg::{self, Matrix};
use crate::moments::{Factor, Precision};
use crate::process::{Lags, Response, require_finite};
use crate::rows::Rows;
use crate::var::{Layout, Outlook, Resampler, Sample};
use crate::{Result, exec, limits};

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
    let whitened = path_regressors(layout, ahead, &outlook.path)?.view().times(estimates.whitener(form).t());
    let mut along_alpha = estimates.alpha.clone();
    estimates.relation_root().view().solve_lower(along_alpha.view_mut().t());

    let (ar, rows, given_beta) = (layout.ar(&coefficients), whitened.rows(), form.short_run() + rank);
    let mut variances = vec![0.0; rows * layout.k];
    for (root, columns) in
        [(&estimates.noise_root, 0..given_beta), (&along_alpha, given_beta..whitened.cols())]
    {
        if root.cols() > 0 {
            add_disturbances(&mut variances, &ar, root, whitened.block(0..rows, columns).to_matrix())?;
        }
    }
    require_finite(&variances)?;
    Ok(variances.split_off((rows - steps) * layout.k))
}

/// The constant and the regressors of each row that an [`Outlook`]'s path predicts.
fn path_regressors(layout: &Layout, sample: &Sample, path: &[f64]) -> Result<Matrix> {
    let (observed, m) = (sample.y.values(), layout.regressors());
    let y = [&observed[..observed.len() - path.len()], path].concat();
    let design = layout.design(&Sample { y: Rows::new(&y, layout.k), ..*sample })?;
    let (end, count) = (sample.y.n(), path.len() / layout.k - layout.lags);
    limits::array_size("the forecast", &[count, m + 1])?;
    let rows = (end - count..end).flat_map(|t| std::iter::once(1.0).chain(design.row(t).into_iter().take(m)));
    Ok(Matrix::from_vec(count, m + 1, rows.collect()))
}

/// Adds the variances of `x[t] = sum_i ar[i] x[t-1-i] + root E weights[t]`, where `E` is standard normal.
fn add_disturbances(variances: &mut [f64], ar: &Lags, root: &Matrix, weights: Matrix) -> Result<()> {
    // Only the inner products of the rows of `weights` matter.
    let weights = if weights.rows() < weights.cols() { linalg::compress(weights) } else { weights };
    let size = limits::array_size("the forecast", &[weights.rows(), root.rows(), root.cols()])?;
    let mut effects = vec![0.0; size];
    for column in 0..weights.cols() {
        exec::checkpoint()?;
        effects.fill(0.0);
        for (t, effect) in effects.chunks_mut(root.values().len()).enumerate() {
            add_scaled(effect, weights[(t, column)], root.values());
        }
        ar.recurse(&mut effects, root.cols(), 1)?;
        for (variance, effect) in variances.iter_mut().zip(effects.chunks(root.cols())) {
            *variance += dot(effect, effect);
        }
    }
    Ok(())
}
