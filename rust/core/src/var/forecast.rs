//! Forecasts, and the variance that estimating the coefficients adds to them.

use super::estimate::sensitivities;
use super::residuals::forcing;
use super::{Layout, Mask, Sample};
use crate::linalg::vector::{add_scaled, dot};
use crate::linalg::{self, Matrix};
use crate::moments::Factor;
use crate::process::{Process, require_finite};
use crate::rows::Rows;
use crate::{Error, Result, exec, likelihood, limits};

/// The view ahead from the end of a sample.
pub struct Outlook {
    /// The model, with no constant: that is part of the path.
    process: Process,
    steps: usize,
    /// The last `lags` complete rows, the incomplete rows after them, and the `steps` rows ahead,
    /// as expected from the complete rows alone.
    pub(crate) path: Vec<f64>,
    /// If the sample ends in incomplete rows: the law, given them, of the departures from `path`.
    departures: Option<likelihood::Outlook>,
}

impl Outlook {
    /// `sample` is one trial whose last `steps` rows are the future: `y` is missing there.
    pub fn new(
        layout: &Layout,
        sample: &Sample,
        coefficients: &Matrix,
        noise_cov: Matrix,
        steps: usize,
    ) -> Result<Self> {
        let (k, lags, end) = (layout.k, layout.lags, sample.y.n());
        let start = Self::origin(sample.y.slice(0..end - steps), lags);
        if start < layout.memory() {
            return Err(Error::data(format!(
                "a forecast starts from {} complete rows, and the last trial has too few",
                layout.memory()
            )));
        }
        let mut path = sample.y.slice(start - lags..end).values().to_vec();
        forcing(&layout.design(sample)?, coefficients, lags, start..end, &mut path[lags * k..]);
        if path.iter().any(|value| value.is_nan()) {
            return Err(Error::data("the forecast needs a value of exog that is missing; fill it in"));
        }
        let process = Process { constant: vec![0.0; k], ..layout.process(coefficients, noise_cov) };
        process.ar.recurse(&mut path, 1, lags)?;
        require_finite(&path)?;
        let departures = (start + steps < end).then(|| {
            let tail = sample.y.slice(start - lags..end - steps).values().iter().zip(&path);
            let tail: Vec<f64> = tail.map(|(y, expected)| y - expected).collect();
            likelihood::process_forecast(&process, Rows::new(&tail, k), steps)
        });
        Ok(Self { departures: departures.transpose()?, process, steps, path })
    }

    /// The row after the last run of `lags` complete rows, or 0 if there are none.
    pub fn origin(past: Rows, lags: usize) -> usize {
        let mut end = past.n();
        while end >= lags {
            match (end - lags..end).find(|&t| past.row(t).iter().any(|value| value.is_nan())) {
                Some(incomplete) => end = incomplete,
                None => return end,
            }
        }
        0
    }

    pub(crate) fn ahead(&self) -> &[f64] {
        &self.path[self.path.len() - self.steps * self.process.k()..]
    }

    /// Means and variances, `[step][series]`.
    pub fn moments(&self) -> Result<(Vec<f64>, Vec<f64>)> {
        let mut means = self.ahead().to_vec();
        let Some(departures) = &self.departures else {
            return Ok((means, self.process.forecast_variances(self.steps)?));
        };
        add_scaled(&mut means, 1.0, &departures.mean);
        Ok((means, departures.stderr.iter().map(|stderr| stderr * stderr).collect()))
    }

    /// Simulated futures, `[path][step][series]`.
    pub fn paths(&self, paths: usize, seed: u64) -> Result<Vec<f64>> {
        let Some(departures) = &self.departures else {
            return self.process.future_paths(self.ahead(), paths, seed);
        };
        let mut values = departures.simulate(paths, seed)?;
        values.chunks_mut(self.ahead().len()).for_each(|path| add_scaled(path, 1.0, self.ahead()));
        Ok(values)
    }
}

/// The rows that a forecast starts from and then `steps` missing ones, and the number of the first.
///
/// They are the last lags if those are complete, and else the whole of the last trial.
pub fn rows_ahead(layout: &Layout, y: Rows, trial_start: usize, steps: usize) -> Result<(Vec<f64>, usize)> {
    limits::array_size("the forecast", &[steps, y.k(), y.k()])?;
    let from = |start: usize| y.slice(start..y.n()).values();
    let lags_start = y.n().saturating_sub(layout.memory()).max(trial_start);
    let start = if from(lags_start).iter().any(|value| value.is_nan()) { trial_start } else { lags_start };
    Ok((from(start).iter().copied().chain(std::iter::repeat_n(f64::NAN, steps * y.k())).collect(), start))
}

/// What estimation adds to each forecast's variance, to first order.
///
/// Coefficient errors disturb step `h` by their product with that step's regressors, and the AR
/// recursion carries the disturbances on. A plain VAR averages over forecast origins like those in
/// the sample, which is Luetkepohl's `Omega(h) / nobs`. With regressors or a mask, the origin is the real one.
pub fn estimation_variances(
    layout: &Layout,
    sample: &Sample,
    factor: &Factor,
    mask: Mask,
    coefficients: &Matrix,
    outlook: &Outlook,
) -> Result<Vec<f64>> {
    let (k, steps) = (layout.k, outlook.steps);
    let sensitivities = sensitivities(layout, factor, mask)?;
    // For each equation, or once for all: a row per step, of that step's weights on independent errors.
    let loadings: Vec<Matrix> = if mask.is_none() && layout.exog_k == 0 {
        vec![average_loadings(layout, factor, coefficients, &sensitivities[0], steps)?]
    } else {
        let regressors = future_regressors(layout, sample, outlook)?;
        sensitivities.iter().map(|sensitivity| regressors.view().times(sensitivity.t())).collect()
    };
    let root = outlook.process.noise_root()?;
    let mut variances = vec![0.0; steps * k];
    for error in 0..loadings[0].cols() {
        exec::checkpoint()?;
        let mut effects = vec![0.0; limits::array_size("the forecast", &[steps, k, k])?];
        for (row, effect) in effects.chunks_mut(k).enumerate() {
            add_scaled(effect, loadings[row % k % loadings.len()][(row / k, error)], root.row(row % k));
        }
        outlook.process.ar.recurse(&mut effects, k, 1)?;
        variances
            .iter_mut()
            .zip(effects.chunks(k))
            .for_each(|(variance, effect)| *variance += dot(effect, effect));
    }
    require_finite(&variances)?;
    Ok(variances)
}

/// The constant and the regressors of each step ahead, with forecasts for the unknown lags.
fn future_regressors(layout: &Layout, sample: &Sample, outlook: &Outlook) -> Result<Matrix> {
    let mut y = sample.y.values().to_vec();
    let first = y.len() - outlook.path.len();
    y[first..]
        .iter_mut()
        .zip(&outlook.path)
        .filter(|(y, _)| y.is_nan())
        .for_each(|(y, &expected)| *y = expected);
    let design = layout.design(&Sample { y: Rows::new(&y, layout.k), ..*sample })?;
    let (end, m) = (sample.y.n(), layout.regressors());
    let rows = (end - outlook.steps..end)
        .flat_map(|t| std::iter::once(1.0).chain(design.row(t).into_iter().take(m)));
    Ok(Matrix::from_vec(outlook.steps, m + 1, rows.collect()))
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
    let loadings = Matrix::from_vec(steps, (m + 1) * (m + 1), loadings);
    Ok(if steps < loadings.cols() { linalg::semidefinite_root(&loadings.view().gram()) } else { loadings })
}
