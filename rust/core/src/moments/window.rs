//! Reads stretches of rows into a small buffer: side by side, centred, and with zeros for gaps.

use std::ops::Range;

use super::scan::Rescaling;
use crate::rows::Rows;

/// The table `z[t] = (x[t] - shift) * gain`, where `x[t]` joins row `t` of every source.
pub(super) struct Window<'a> {
    sources: &'a [Rows<'a>],
    k: usize,
    rescaling: Rescaling,
    /// Whether each row is followed by its change, `z[t] - z[t-1]`.
    with_changes: bool,
}

impl<'a> Window<'a> {
    pub fn new(sources: &'a [Rows<'a>], shifts: Vec<f64>, gains: Vec<f64>) -> Self {
        Self { sources, k: shifts.len(), rescaling: Rescaling::new(shifts, gains), with_changes: false }
    }

    pub fn with_changes(&self) -> Self {
        Self { with_changes: true, rescaling: self.rescaling.clone(), ..*self }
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
            return self.rescaling.apply(source.slice(present).values(), out, 0.0);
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
        self.rescaling.apply(&joined, out, 0.0);
    }
}
