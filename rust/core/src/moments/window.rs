//! Reads stretches of rows into a small buffer: side by side, centred, and with zeros for gaps.

use std::ops::Range;

use super::scan::tiled;
use crate::linalg::vector::vectorized;
use crate::rows::Rows;

/// The table `z[t] = (x[t] - shift) * gain`, where `x[t]` joins row `t` of every source.
pub(super) struct Window<'a> {
    sources: &'a [Rows<'a>],
    k: usize,
    shifts: Vec<f64>,
    gains: Vec<f64>,
    /// Whether each row is followed by its change, `z[t] - z[t-1]`.
    with_changes: bool,
}

impl<'a> Window<'a> {
    pub fn new(sources: &'a [Rows<'a>], shifts: Vec<f64>, gains: Vec<f64>) -> Self {
        Self { sources, k: shifts.len(), shifts: tiled(shifts), gains: tiled(gains), with_changes: false }
    }

    pub fn with_changes(&self) -> Self {
        Self { with_changes: true, shifts: self.shifts.clone(), gains: self.gains.clone(), ..*self }
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        if self.with_changes { 2 * self.k } else { self.k }
    }

    /// Replaces `out` with `rows` and the `history` rows before them. Rows before the first are zero.
    pub fn load(&self, rows: Range<usize>, history: usize, out: &mut Vec<f64>) {
        if !self.with_changes {
            return self.load_levels(rows, history, out);
        }
        let (k, mut levels) = (self.k, Vec::new());
        self.load_levels(rows, history + 1, &mut levels);
        out.resize(2 * (levels.len() - k), 0.0);
        for (row, pair) in out.chunks_exact_mut(2 * k).zip(levels.windows(2 * k).step_by(k)) {
            for j in 0..k {
                (row[j], row[k + j]) = (pair[k + j], pair[k + j] - pair[j]);
            }
        }
    }

    fn load_levels(&self, rows: Range<usize>, history: usize, out: &mut Vec<f64>) {
        let present = rows.start.saturating_sub(history)..rows.end;
        out.resize((rows.len() + history) * self.k, 0.0);
        let (absent, out) = out.split_at_mut(history.saturating_sub(rows.start) * self.k);
        absent.fill(0.0);
        if let [source] = self.sources {
            return self.standardize(source.slice(present).values(), out);
        }
        let (mut joined, mut offset) = (vec![0.0; out.len()], 0);
        for source in self.sources {
            for (row, values) in joined.chunks_exact_mut(self.k).zip(source.slice(present.clone()).iter()) {
                match values {
                    [value] => row[offset] = *value,
                    _ => row[offset..offset + values.len()].copy_from_slice(values),
                }
            }
            offset += source.k();
        }
        self.standardize(&joined, out);
    }

    fn standardize(&self, values: &[f64], out: &mut [f64]) {
        #[inline(always)]
        fn apply(values: &[f64], shifts: &[f64], gains: &[f64], out: &mut [f64]) {
            for (((out, value), shift), gain) in out.iter_mut().zip(values).zip(shifts).zip(gains) {
                *out = if value.is_nan() { 0.0 } else { (value - shift) * gain };
            }
        }
        let period = self.shifts.len();
        vectorized(
            #[inline(always)]
            || {
                for (values, out) in values.chunks(period).zip(out.chunks_mut(period)) {
                    apply(values, &self.shifts, &self.gains, out);
                }
            },
        );
    }
}
