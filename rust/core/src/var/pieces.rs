//! Factors of data that arrives in pieces.
//!
//! A factor at `P` lags lacks the first `P` rows of each unbroken stretch, which a shorter order can
//! partly use. Those rows are the stretch's *head*, and are kept beside the factor.

use std::ops::Range;

use super::{Layout, Sample};
use crate::Result;
use crate::moments::{Factor, Precision};
use crate::rows::Rows;

impl Layout {
    /// The factor of whatever rows are usable, with a constant and unchecked. `None` if no row is.
    pub fn piece(&self, sample: &Sample) -> Result<Option<Factor>> {
        let design = self.design(sample)?;
        match design.factor(Precision::Full) {
            // A short piece may have a column with nothing in it.
            Err(_) if design.runs().is_empty() => Ok(None),
            factor => factor.map(|factor| (factor.nobs > 0).then_some(factor)),
        }
    }
}

/// The heads that are complete within `rows`, apart from those that were within its first `seen` rows.
///
/// A head is complete when it has `lags` rows, or a gap ends it.
pub fn finished_heads(rows: Rows, lags: usize, seen: usize) -> Vec<Range<usize>> {
    let head = |stretch: Range<usize>| {
        let deciding_row = (stretch.start + lags).checked_sub(1)?.min(stretch.end);
        (seen..rows.n()).contains(&deciding_row).then(|| stretch.start..stretch.end.min(stretch.start + lags))
    };
    rows.complete_stretches().into_iter().filter(|_| lags > 0).filter_map(head).collect()
}
