//! A borrowed table of observations.

use std::ops::Range;

/// `n` rows of `k` values, row-major. Time runs down the rows and NaN marks a missing value.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    values: &'a [f64],
    k: usize,
}

impl<'a> Rows<'a> {
    pub fn new(values: &'a [f64], k: usize) -> Self {
        assert!(k > 0 && values.len().is_multiple_of(k));
        Self { values, k }
    }

    pub fn single(values: &'a [f64]) -> Self {
        Self::new(values, 1)
    }

    pub fn n(&self) -> usize {
        self.values.len() / self.k
    }

    pub fn k(&self) -> usize {
        self.k
    }

    pub fn values(&self) -> &'a [f64] {
        self.values
    }

    #[inline]
    pub fn row(&self, t: usize) -> &'a [f64] {
        &self.values[t * self.k..(t + 1) * self.k]
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self::new(&self.values[rows.start * self.k..rows.end * self.k], self.k)
    }

    pub fn iter(&self) -> std::slice::ChunksExact<'a, f64> {
        self.values.chunks_exact(self.k)
    }

    pub fn column(&self, j: usize) -> impl Iterator<Item = f64> + use<'a> {
        self.iter().map(move |row| row[j])
    }

    /// The rows from the first to the last that hold any observed value.
    pub fn observed_span(&self) -> Range<usize> {
        let observed = |row: &[f64]| row.iter().any(|value| !value.is_nan());
        let start = self.iter().position(observed).unwrap_or(0);
        start..self.iter().rposition(observed).map_or(0, |last| last + 1)
    }
}
