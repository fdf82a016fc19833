//! Partial Granger causality (Guo et al. 2008).
//!
//! The effects' residual variance given the other columns' residuals is that of a regression which
//! also has those columns' present values. So this is a Granger comparison with them in both regressions.

use super::{Comparison, Question};
use crate::exec::{self, Progress};
use crate::linalg::Matrix;
use crate::linalg::vector::add_scaled;
use crate::moments::{Factor, Precision, Regression};
use crate::var::{Layout, Resampler, Sample};
use crate::{Result, limits};

/// The comparison, and its p-value among `draws` samples from the model that is fitted under the null.
pub fn partial_granger(
    layout: &Layout,
    sample: &Sample,
    question: &Question,
    draws: usize,
    seed: u64,
) -> Result<(Comparison, Option<f64>)> {
    let compare = |factor: &Factor| Comparison::also_given(layout, factor, question, &question.given);
    let factor = layout.factor(sample, Precision::Full)?;
    let observed = compare(&factor)?;
    if draws == 0 {
        return Ok((observed, None));
    }
    limits::array_size("the draws", &[draws])?;
    let slopes = vec![layout.regressors(); layout.k];
    let resampler = Resampler::new(layout, sample, &slopes, &null_coefficients(layout, &factor, &observed))?;
    let magnitude =
        |sample: &Sample| Ok(vec![compare(&layout.factor(sample, Precision::Rough)?)?.magnitude()?]);
    let (threshold, progress) = (observed.magnitude()?, Progress::start(draws));
    let counts = exec::map(
        exec::chunks(0..draws, resampler.together()),
        draws.saturating_mul(resampler.flops()),
        |numbers| {
            let magnitudes = resampler.map(numbers, seed, magnitude)?;
            progress.advance(magnitudes.len());
            Ok(magnitudes.iter().filter(|&&magnitude| magnitude >= threshold).count())
        },
    )?;
    Ok((observed, Some((1 + counts.iter().sum::<usize>()) as f64 / (1 + draws) as f64)))
}

/// The VAR whose effects follow the restricted regression, with the others' equations put in for their present.
fn null_coefficients(layout: &Layout, factor: &Factor, comparison: &Comparison) -> Matrix {
    let (regressors, kept) = (layout.regressors(), &comparison.variables[..comparison.kept]);
    let effects = &comparison.variables[kept.len() + comparison.gain.cols()..];
    let mut coefficients = Regression { factor, regressors }.coefficients();
    let restricted = Regression { factor: &factor.select(&[kept, effects].concat()), regressors: kept.len() }
        .coefficients();
    for (i, effect) in effects.iter().enumerate() {
        let mut row = vec![0.0; regressors + 1];
        row[0] = restricted[(i, 0)];
        for (&variable, &weight) in kept.iter().zip(&restricted.row(i)[1..]) {
            match variable.checked_sub(regressors) {
                Some(column) => add_scaled(&mut row, weight, coefficients.row(column)),
                None => row[1 + variable] += weight,
            }
        }
        coefficients.row_mut(effect - regressors).copy_from_slice(&row);
    }
    coefficients
}
