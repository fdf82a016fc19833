//! The Kalman filter's covariance recursion, which reads where the gaps are but not the data.
//!
//! The values of a row are observed one at a time, so a partly missing row needs no special case.
//! Once the state is known to rounding error the filter is `ma(B)^-1`, and nothing more is stored
//! until the next gap. An unsettled row costs `k size^2` multiplications.

use std::ops::Range;

use pulp::{Arch, Simd};

use super::state::StateSpace;
use crate::likelihood::regression::LogProduct;
use crate::linalg::Matrix;
use crate::linalg::vector::add_scaled_with;
use crate::{Result, exec, limits};

/// The filter has settled when the past adds less than this share to the noise variance.
const SETTLED: f64 = 1e-13;

/// Rows on which the covariance moves, and then complete rows on which it has settled.
#[derive(Debug, Clone)]
pub struct Stretch {
    pub unsettled: Range<usize>,
    pub settled: Range<usize>,
    /// The index in [`Gains`] of the first unsettled row's first value.
    first: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Gains {
    pub stretches: Vec<Stretch>,
    /// For each value of each unsettled row: one over its variance given all before it, or 0 if missing.
    precisions: Vec<f64>,
    /// And its covariance with the state: if observed, at that moment and with its own entry
    /// zeroed; if missing, at the end of its row.
    covariances: Vec<f64>,
    /// The covariance of the state at the row after the last.
    pub ahead: Matrix,
    /// Over the observed values of the unsettled rows that are scored.
    pub log_det: f64,
    pub count: usize,
}

/// The rows to filter.
pub struct Span<'a> {
    pub rows: Range<usize>,
    pub first_scored: usize,
    pub gaps: &'a [usize],
}

/// The gains of one unsettled row.
#[derive(Clone, Copy)]
pub struct RowGains<'a> {
    pub precisions: &'a [f64],
    covariances: &'a [f64],
    size: usize,
}

impl<'a> RowGains<'a> {
    #[inline(always)]
    pub fn covariance(self, j: usize) -> &'a [f64] {
        &self.covariances[j * self.size..][..self.size]
    }

    #[inline(always)]
    pub fn observed(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.precisions.len()).filter(move |&j| self.precisions[j] > 0.0)
    }

    #[inline(always)]
    pub fn missing(self) -> impl Iterator<Item = usize> {
        (0..self.precisions.len()).filter(move |&j| self.precisions[j] == 0.0)
    }
}

impl Gains {
    #[inline(always)]
    pub fn row(&self, space: &StateSpace, stretch: &Stretch, t: usize) -> RowGains<'_> {
        let (k, size) = (space.k(), space.size());
        let first = stretch.first + (t - stretch.unsettled.start) * k;
        RowGains {
            precisions: &self.precisions[first..][..k],
            covariances: &self.covariances[first * size..],
            size,
        }
    }

    /// Runs the recursion from the state covariance `cov`. Returns whether every variance was positive.
    pub fn compute(&mut self, space: &StateSpace, cov: Matrix, span: Span) -> Result<bool> {
        self.stretches.clear();
        self.precisions.clear();
        self.covariances.clear();
        (self.ahead, self.count) = (cov, 0);
        recurse(self, space, span)
    }

    /// Conditions the covariance on value `j` of the state, and returns that value's variance.
    #[inline(always)]
    fn observe<S: Simd>(&mut self, simd: S, j: usize, column: Range<usize>) -> f64 {
        let (cov, column) = (&mut self.ahead, &mut self.covariances[column]);
        column.copy_from_slice(cov.row(j));
        let variance = std::mem::take(&mut column[j]);
        let precision = 1.0 / variance;
        for (i, &value) in column.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            add_scaled_with(simd, cov.row_mut(i), -value * precision, column);
        }
        cov.row_mut(j).fill(0.0);
        variance
    }
}

#[pulp::with_simd(recurse = Arch::new())]
#[inline(always)]
fn recurse_with<S: Simd>(simd: S, gains: &mut Gains, space: &StateSpace, span: Span<'_>) -> Result<bool> {
    let (k, size, end) = (space.k(), space.size(), span.rows.end);
    let mut gaps = span.gaps.iter().copied().skip_while(|&gap| gap < span.rows.start * k).peekable();
    let (mut next, mut determinant) = (Matrix::zeros(size, size), LogProduct::new());
    let rows_per_check = 1 + 10_000_000 / (k * size * size + 100);
    let (mut t, mut until_check) = (span.rows.start, rows_per_check);
    while t < end {
        let (start, first) = (t, gains.precisions.len());
        while t < end && (gaps.peek().is_some_and(|gap| gap / k == t) || !has_settled(&gains.ahead, space)) {
            let index = gains.precisions.len();
            let column = |j: usize| (index + j) * size..(index + j + 1) * size;
            gains.covariances.resize((index + k) * size, 0.0);
            for j in 0..k {
                if gaps.next_if_eq(&(t * k + j)).is_some() {
                    gains.precisions.push(0.0);
                    continue;
                }
                let variance = gains.observe(simd, j, column(j));
                if !(variance > 0.0 && variance.is_finite()) {
                    return Ok(false);
                }
                (0..k).for_each(|i| gains.ahead[(i, j)] = 0.0);
                gains.precisions.push(1.0 / variance);
                if t >= span.first_scored {
                    determinant.include(variance);
                    gains.count += 1;
                }
            }
            let missing = (0..k).filter(|j| gains.precisions[index + j] == 0.0);
            missing.clone().for_each(|j| gains.covariances[column(j)].copy_from_slice(gains.ahead.row(j)));
            space.predict(simd, &gains.ahead, missing, &mut next);
            std::mem::swap(&mut gains.ahead, &mut next);
            (t, until_check) = (t + 1, until_check - 1);
            if until_check == 0 {
                until_check = rows_per_check;
                limits::array_size("the Kalman gains", &[index + k * rows_per_check, size])?;
                exec::checkpoint()?;
            }
        }
        let settled = t..gaps.peek().map_or(end, |gap| gap / k);
        if !settled.is_empty() {
            gains.ahead.values_mut().copy_from_slice(space.shock_cov.values());
        }
        gains.stretches.push(Stretch { unsettled: start..t, settled: settled.clone(), first });
        t = settled.end;
    }
    gains.log_det = determinant.value();
    Ok(true)
}

#[inline(always)]
fn has_settled(cov: &Matrix, space: &StateSpace) -> bool {
    let (k, shock_cov) = (space.k(), &space.shock_cov);
    (0..space.size()).all(|i| cov[(i, i)] - shock_cov[(i, i)] <= SETTLED * shock_cov[(i % k, i % k)])
}
