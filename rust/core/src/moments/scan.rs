//! One pass over the data for each column's level, spread and number of observed values.

use crate::linalg::vector::{power_of_two, vectorized};
use crate::rows::Rows;
use crate::{Error, Result, exec, limits};

const TASK_VALUES: usize = 1 << 16;

#[derive(Debug, Clone, Copy)]
pub struct Summary {
    pub mean: f64,
    /// The largest distance from the first observed value: 0 for a constant column alone.
    pub spread: f64,
    pub observed: usize,
}

impl Summary {
    /// A power of two that brings the column's deviations near 1.
    pub fn gain(&self) -> f64 {
        1.0 / power_of_two(self.spread)
    }

    /// Fails if the column's variance cannot be represented.
    pub fn check_range(&self, column: usize) -> Result<()> {
        if self.spread != 0.0 && !(1.0 / limits::MAX_SPREAD..limits::MAX_SPREAD).contains(&self.spread) {
            return Err(out_of_range(column));
        }
        Ok(())
    }
}

fn out_of_range(column: usize) -> Error {
    Error::column(
        column,
        "varies by more than 1e140 or less than 1e-140, so its variance has no float; rescale it",
    )
}

/// Summarises each column. An infinite value, or a column with no observed one, is an error.
pub fn summarize(rows: Rows) -> Result<Vec<Summary>> {
    let k = rows.k();
    let first_observed = |j| {
        let first = rows.column(j).find(|value| !value.is_nan());
        first.ok_or_else(|| Error::column(j, "has no observed values; drop it"))
    };
    let origins = tiled((0..k).map(first_observed).collect::<Result<_>>()?);
    let pieces = rows.values().chunks(TASK_VALUES.next_multiple_of(origins.len()));
    let totals = exec::map(pieces, 12 * rows.values().len(), |piece| Ok(totals(piece, &origins)))?;
    let summary = |j: usize| {
        let (mut sum, mut spread, mut observed) = (0.0, 0.0, 0.0);
        for totals in &totals {
            for lane in (j..origins.len()).step_by(k) {
                sum += totals[lane];
                spread = larger(spread, totals[origins.len() + lane]);
                observed += totals[2 * origins.len() + lane];
            }
        }
        let mean = origins[j] + sum / observed;
        if !mean.is_finite() {
            let row = rows.column(j).position(f64::is_infinite);
            return Err(row.map_or_else(|| out_of_range(j), |row| Error::infinite(j, row)));
        }
        Ok(Summary { mean, spread, observed: observed as usize })
    };
    (0..k).map(summary).collect()
}

/// A copy with each column centred and brought near unit size. A constant column is an error.
pub fn standardize(rows: Rows) -> Result<Vec<f64>> {
    let summaries = summarize(rows)?;
    if let Some(column) = summaries.iter().position(|summary| summary.spread == 0.0) {
        return Err(Error::constant(column));
    }
    let (means, gains): (Vec<_>, Vec<_>) = summaries.iter().map(|s| (s.mean, s.gain())).unzip();
    let (means, gains, mut copy) = (tiled(means), tiled(gains), rows.values().to_vec());
    for piece in copy.chunks_mut(means.len()) {
        for ((value, mean), gain) in piece.iter_mut().zip(&means).zip(&gains) {
            *value = (*value - mean) * gain;
        }
    }
    Ok(copy)
}

/// Repeats one number per column until the pattern fills whole vectors, however narrow the rows are.
pub(super) fn tiled(per_column: Vec<f64>) -> Vec<f64> {
    match per_column.len() {
        1 => vec![per_column[0]; 32],
        k @ ..64 => per_column.repeat(16 >> k.trailing_zeros().min(3)),
        _ => per_column,
    }
}

#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// Per lane of `origins`: the sums of deviations, then the largest ones, then the counts.
fn totals(values: &[f64], origins: &[f64]) -> Vec<f64> {
    #[inline(always)]
    fn add(values: &[f64], origins: &[f64], sums: &mut [f64], spreads: &mut [f64], counts: &mut [f64]) {
        let lanes = values.iter().zip(origins).zip(sums).zip(spreads).zip(counts);
        for ((((value, origin), sum), spread), count) in lanes {
            let deviation = if value.is_nan() { 0.0 } else { value - origin };
            *sum += deviation;
            *spread = larger(*spread, deviation.abs());
            *count += if value.is_nan() { 0.0 } else { 1.0 };
        }
    }
    let mut totals = vec![0.0; 3 * origins.len()];
    let (sums, rest) = totals.split_at_mut(origins.len());
    let (spreads, counts) = rest.split_at_mut(origins.len());
    vectorized(
        #[inline(always)]
        || {
            for piece in values.chunks(origins.len()) {
                add(piece, origins, sums, spreads, counts);
            }
        },
    );
    totals
}
