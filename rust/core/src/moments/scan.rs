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
    let totals = exec::map(pieces, 8 * rows.values().len(), |piece| Ok(totals(piece, &origins)))?;
    let summary = |j: usize| {
        let (mut sum, mut spread, mut observed) = (0.0, 0.0, rows.n());
        for totals in &totals {
            for at in (j..origins.len()).step_by(k) {
                let (group, lane) = (&totals[at / GROUP], at % GROUP);
                sum += group.sums[lane];
                spread = larger(spread, group.spreads[lane]);
                observed -= group.missing[lane] as usize;
            }
        }
        let mean = origins[j] + sum / observed as f64;
        if !mean.is_finite() {
            let row = rows.column(j).position(f64::is_infinite);
            return Err(row.map_or_else(|| out_of_range(j), |row| Error::infinite(j, row)));
        }
        Ok(Summary { mean, spread, observed })
    };
    (0..k).map(summary).collect()
}

/// A copy with each column centred and brought near unit size. A constant column is an error.
pub fn standardize(rows: Rows) -> Result<Vec<f64>> {
    let summaries = summarize(rows)?;
    if let Some(column) = summaries.iter().position(|summary| summary.spread == 0.0) {
        return Err(Error::constant(column));
    }
    let (means, gains) = summaries.iter().map(|summary| (summary.mean, summary.gain())).unzip();
    let mut copy = vec![0.0; rows.values().len()];
    Rescaling::new(means, gains).apply(rows.values(), &mut copy, f64::NAN);
    Ok(copy)
}

/// The map `(x - shift) * gain`, with a shift and a gain for each column.
#[derive(Clone)]
pub(super) struct Rescaling {
    shifts: Vec<f64>,
    gains: Vec<f64>,
}

impl Rescaling {
    pub fn new(shifts: Vec<f64>, gains: Vec<f64>) -> Self {
        Self { shifts: tiled(shifts), gains: tiled(gains) }
    }

    /// Maps whole rows into `out`, with `gap` for each missing value.
    pub fn apply(&self, values: &[f64], out: &mut [f64], gap: f64) {
        let map =
            |value: f64, shift: f64, gain: f64| if value.is_nan() { gap } else { (value - shift) * gain };
        let ((groups, rest), (out, out_rest)) = (values.as_chunks::<GROUP>(), out.as_chunks_mut::<GROUP>());
        let (shifts, gains) = (self.shifts.as_chunks::<GROUP>().0, self.gains.as_chunks::<GROUP>().0);
        let mut at = 0;
        vectorized(
            #[inline(always)]
            || {
                for i in 0..groups.len() {
                    let (mut group, shifts, gains) = (groups[i], &shifts[at], &gains[at]);
                    for lane in 0..GROUP {
                        group[lane] = map(group[lane], shifts[lane], gains[lane]);
                    }
                    out[i] = group;
                    at = if at + 1 == self.shifts.len() / GROUP { 0 } else { at + 1 };
                }
            },
        );
        for lane in 0..rest.len() {
            out_rest[lane] = map(rest[lane], shifts[at][lane], gains[at][lane]);
        }
    }
}

/// Values are handled in groups of this many, which the compiler turns into whole vectors.
const GROUP: usize = 16;

/// Repeats one number per column until the pattern fills whole groups, however narrow the rows are.
fn tiled(per_column: Vec<f64>) -> Vec<f64> {
    let k = per_column.len();
    let repeats = GROUP >> k.trailing_zeros().min(GROUP.ilog2());
    // With a single group, each step would wait for the sums of the step before.
    per_column.repeat(if k * repeats == GROUP { 2 * repeats } else { repeats })
}

#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// For each lane of one group: the sum of deviations, the largest one, and the number of missing values.
#[derive(Clone, Copy, Default)]
struct Totals {
    sums: [f64; GROUP],
    spreads: [f64; GROUP],
    missing: [u64; GROUP],
}

impl Totals {
    #[inline(always)]
    fn add(&mut self, values: &[f64], origins: &[f64; GROUP]) {
        for (lane, value) in values.iter().enumerate().take(GROUP) {
            let deviation = if value.is_nan() { 0.0 } else { value - origins[lane] };
            self.sums[lane] += deviation;
            self.spreads[lane] = larger(self.spreads[lane], deviation.abs());
            self.missing[lane] += u64::from(value.is_nan());
        }
    }
}

fn totals(values: &[f64], origins: &[f64]) -> Vec<Totals> {
    let ((groups, rest), origins) = (values.as_chunks::<GROUP>(), origins.as_chunks().0);
    let mut totals = vec![Totals::default(); origins.len()];
    vectorized(
        #[inline(always)]
        || {
            for period in groups.chunks(origins.len()) {
                for i in 0..period.len() {
                    let (group, origins) = (period[i], origins[i]);
                    totals[i].add(&group, &origins);
                }
            }
        },
    );
    let next = groups.len() % origins.len();
    totals[next].add(rest, &origins[next]);
    totals
}
