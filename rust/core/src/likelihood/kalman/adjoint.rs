//! The gradient of `-2 loglik`: the Kalman filter's steps in reverse, at about twice their cost.
//!
//! `by_x` is the gradient by `x`, and is symmetric where `x` is.

use std::borrow::Cow;

use pulp::{Arch, Simd};

use super::gains::{RowGains, Stretch};
use super::{Kalman, StateSpace, centred, whole_ar};
use crate::likelihood::filter::{add_outer, add_product};
use crate::likelihood::regression::Term;
use crate::likelihood::{Model, Sample};
use crate::linalg::vector::{add_scaled_with, dot_with};
use crate::linalg::{Matrix, View, multiply_add};
use crate::{Result, exec};

/// One sum of squares in the objective.
struct Track<'a> {
    weight: f64,
    innovations: Cow<'a, [f64]>,
    weighted: Cow<'a, [f64]>,
    /// By the innovations at first and, as the sweep passes, by the AR side.
    by_values: Vec<f64>,
}

/// What the sweep gathers from the unsettled rows.
struct Sweep {
    by_cov: Matrix,
    by_next_cov: Matrix,
    by_shock_cov: Matrix,
    by_feedback: Matrix,
    scratch: Vec<f64>,
}

impl Kalman {
    /// Adds the gradient of `log det cov` and of the `terms`, after [`whiten`](Self::whiten).
    pub fn add_gradient(
        &self,
        sample: &Sample,
        model: &Model,
        terms: &[Term],
        gradient: &mut Model,
    ) -> Result<()> {
        let (k, size) = (self.space.k(), self.space.size());
        let mut tracks: Vec<Track> = terms.iter().map(|term| self.track(term)).collect();
        let square = || Matrix::zeros(size, size);
        let (by_feedback, scratch) = (Matrix::zeros(k, size), vec![0.0; size]);
        let mut sweep =
            Sweep { by_cov: square(), by_next_cov: square(), by_shock_cov: square(), by_feedback, scratch };
        for stretch in self.gains.stretches.iter().rev() {
            tracks.iter_mut().for_each(|track| self.reverse_settled(stretch, model, track, gradient));
            // A stretch that follows this one started from `shock_cov`.
            sweep.by_shock_cov.add_scaled(1.0, &sweep.by_cov);
            sweep.by_cov.values_mut().fill(0.0);
            reverse_unsettled(self, stretch, &mut tracks, &mut sweep)?;
        }
        match &self.stationary {
            Some(stationary) => stationary.add_gradient(&sweep.by_cov, &model.noise_cov, gradient)?,
            None => sweep.by_shock_cov.add_scaled(1.0, &sweep.by_cov),
        }
        self.space.add_shock_gradient(&sweep.by_shock_cov, &model.noise_cov, gradient);
        gradient.noise_cov.add_scaled(self.settled_rows() as f64, &self.noise_precision);
        gradient.noise_cov.symmetrize();
        if !sample.gaps.is_empty() {
            add_feedback_gradient(sample, model, &sweep.by_feedback, gradient);
        }
        for (term, track) in terms.iter().zip(&mut tracks) {
            track.by_values[..self.first_row * k].fill(0.0);
            reverse_ar_side(sample, model, term, &track.by_values[..sample.n * k], gradient);
        }
        Ok(())
    }

    fn track(&self, term: &Term) -> Track<'_> {
        let innovations = term.combine(|i| &self.innovations[i]);
        let weighted = term.combine(|i| &self.weighted[i]);
        let mut by_values = Vec::with_capacity(innovations.len());
        by_values.extend(weighted.iter().map(|value| 2.0 * term.weight * value));
        by_values.resize(innovations.len(), 0.0);
        Track { weight: term.weight, innovations, weighted, by_values }
    }

    fn reverse_settled(&self, stretch: &Stretch, model: &Model, track: &mut Track, gradient: &mut Model) {
        let k = model.k();
        let values = stretch.settled.start * k..stretch.settled.end * k;
        let (by_errors, by_later) = track.by_values[values.start..].split_at_mut(values.len());
        for (lag, block) in model.ma.terms() {
            let reach = (lag * k).min(values.len());
            add_product::<true>(
                k,
                &mut by_errors[values.len() - reach..],
                -1.0,
                block,
                &by_later[lag * k - reach..],
            );
        }
        model.ma.divide_transposed(by_errors);
        gradient.ma.add_correlations(
            -1.0,
            &track.by_values[values.start..],
            &track.innovations[values.clone()],
        );
        let weighted = &track.weighted[values];
        add_outer(k, gradient.noise_cov.values_mut(), -track.weight, weighted, weighted);
    }
}

#[pulp::with_simd(reverse_unsettled = Arch::new())]
#[inline(always)]
fn reverse_unsettled_with<S: Simd>(
    simd: S,
    kalman: &Kalman,
    stretch: &Stretch,
    tracks: &mut [Track<'_>],
    sweep: &mut Sweep,
) -> Result<()> {
    let space = &kalman.space;
    for t in stretch.unsettled.clone().rev() {
        let (row, now) = (kalman.gains.row(space, stretch, t), t * space.k());
        sweep.reverse_prediction(simd, space, row, tracks, now);
        for j in row.observed().rev() {
            sweep.reverse_observation(simd, row, j, tracks, now, t >= kalman.first_scored);
        }
        if t % 256 == 255 {
            exec::checkpoint()?;
        }
    }
    Ok(())
}

impl Sweep {
    /// Reverses [`StateSpace::predict`], and the step that passes a missing value's estimate on.
    #[inline(always)]
    fn reverse_prediction<S: Simd>(
        &mut self,
        simd: S,
        space: &StateSpace,
        row: RowGains,
        tracks: &mut [Track],
        now: usize,
    ) {
        let (k, size) = (space.k(), space.size());
        std::mem::swap(&mut self.by_cov, &mut self.by_next_cov);
        let (by_cov, by_next) = (&mut self.by_cov, &self.by_next_cov);
        add_scaled_with(simd, self.by_shock_cov.values_mut(), 1.0, by_next.values());
        // The first `k` rows and columns are written as their values are reached.
        for i in 0..size - k {
            by_cov.row_mut(i + k)[k..].copy_from_slice(&by_next.row(i)[..size - k]);
        }
        for j in row.missing() {
            let (feedback, by_feedback) = (space.feedback.row(j), self.by_feedback.row_mut(j));
            space.carry(simd, row.covariance(j), 1.0, &mut self.scratch);
            for i in 0..size {
                by_feedback[i] += 2.0 * dot_with(simd, by_next.row(i), &self.scratch);
            }
            for i in 0..size {
                self.scratch[i] = dot_with(simd, by_next.row(i), feedback);
            }
            for i in 0..size {
                let by_entry = if i < k {
                    dot_with(simd, space.feedback.row(i), &self.scratch)
                } else {
                    self.scratch[i - k]
                };
                (by_cov[(i, j)], by_cov[(j, i)]) = (by_entry, by_entry);
            }
            for track in tracks.iter_mut() {
                let (by_present, by_later) = track.by_values[now..].split_at_mut(k);
                by_present[j] += dot_with(simd, feedback, by_later);
                add_scaled_with(simd, by_feedback, track.innovations[now + j], by_later);
            }
        }
    }

    /// Reverses the conditioning on value `j` of the row that starts at `now`.
    #[inline(always)]
    fn reverse_observation<S: Simd>(
        &mut self,
        simd: S,
        row: RowGains,
        j: usize,
        tracks: &mut [Track],
        now: usize,
        scored: bool,
    ) {
        let (covariance, precision, by_covariance) =
            (row.covariance(j), row.precisions[j], &mut self.scratch);
        // Rows not yet written hold stale numbers, but there the covariance is zero.
        by_covariance.fill(0.0);
        for (i, &value) in covariance.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            add_scaled_with(simd, by_covariance, -2.0 * precision * value, self.by_cov.row(i));
        }
        let mut by_variance =
            precision * (f64::from(scored) - 0.5 * dot_with(simd, covariance, by_covariance));
        for track in tracks.iter_mut() {
            let (by_window, step) = (&mut track.by_values[now..], precision * track.innovations[now + j]);
            let passed_on = precision * dot_with(simd, covariance, by_window);
            add_scaled_with(simd, by_covariance, -step, by_window);
            by_variance += step * (passed_on - 0.5 * by_window[j]);
            by_window[j] -= passed_on;
        }
        for (i, by_entry) in by_covariance.iter().enumerate() {
            (self.by_cov[(i, j)], self.by_cov[(j, i)]) = (0.5 * by_entry, 0.5 * by_entry);
        }
        self.by_cov[(j, j)] = by_variance;
    }
}

/// The feedback holds the product of the AR polynomial and the differencing.
fn add_feedback_gradient(sample: &Sample, model: &Model, by_feedback: &Matrix, gradient: &mut Model) {
    let mut by_whole = whole_ar(sample, model);
    by_whole.values_mut().fill(0.0);
    StateSpace::add_ar_gradient(by_feedback, &mut by_whole);
    let (mut by_ar, mut unused) = (model.ar.values().to_vec(), sample.differencing.values().to_vec());
    by_whole.split_gradient(&model.ar, &sample.differencing, &mut by_ar, &mut unused);
    gradient.ar.values_mut().iter_mut().zip(by_ar).for_each(|(total, part)| *total += part);
}

/// Reverses [`apply_ar_side`](super::apply_ar_side).
fn reverse_ar_side(sample: &Sample, model: &Model, term: &Term, by_side: &[f64], gradient: &mut Model) {
    let (k, values) = (model.k(), term.combine(|i| &sample.columns[i]));
    if term.combination.len() < sample.columns.len() {
        return gradient.ar.add_correlations(1.0, by_side, &values);
    }
    gradient.ar.add_correlations(1.0, by_side, &centred(&values, &model.mean, by_side.len()));
    if model.effects.cols() > 0 {
        multiply_add(
            gradient.effects.view_mut(),
            -1.0,
            View::new(by_side, sample.n, k).t(),
            sample.inputs.view(),
        );
    }
    if !model.mean.is_empty() {
        // The mean enters row `t` through every lag up to `t`.
        let (mut later, mut rows) = (vec![0.0; k], by_side.chunks_exact(k));
        let mut add_rows_from = |first: usize, later: &mut [f64]| {
            while let Some(row) = (rows.len() > first).then(|| rows.next_back()).flatten() {
                later.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
            }
        };
        for (lag, block) in model.ar.terms().rev() {
            add_rows_from(lag, &mut later);
            add_product::<true>(k, &mut gradient.mean, -1.0, block, &later);
        }
        add_rows_from(0, &mut later);
        gradient.mean.iter_mut().zip(later).for_each(|(total, sum)| *total -= sum);
    }
}
