//! The lag-moment kernel: `sum_t z[t] (z[t-p], ..., z[t])'`, in `2 n k^2 (p + 1)` operations.
//!
//! In row-major data the second factor is the `k (p + 1)` numbers that start at `z[t-p]`, so the sum
//! is one matrix product over overlapping rows. Wide data is first cut into panels of a few
//! columns, and each pair of panels is such a product.

use std::ops::Range;

use super::tiles::{MAX_LANES, Product, add_product};
use super::window::Window;
use crate::linalg::Matrix;
use crate::linalg::vector::{add_column_sums, add_scaled};
use crate::{Result, exec};

/// From this many columns on, a block of whole rows no longer suits the first-level cache.
const WIDE: usize = 24;
/// The columns in a panel. One series is read as this many interleaved ones, so that a tile can share its loads.
const PANEL: usize = 4;

/// Sums over target rows `t`.
pub(super) struct Products {
    /// `k` rows of `k (p + 1)`: `z[t]` times the window that ends with it, oldest row first.
    pub cross: Matrix,
    /// The sum of `z[t]`, if it was asked for.
    pub totals: Vec<f64>,
}

/// The products over the target rows in `runs`.
pub(super) fn products(
    window: &Window,
    runs: &[Range<usize>],
    lags: usize,
    with_totals: bool,
) -> Result<Products> {
    let k = window.width();
    let block_rows = if k < WIDE { (2560 / k).max(2 * lags) } else { 256 };
    let blocks: Vec<_> = runs.iter().flat_map(|run| exec::chunks(run.clone(), block_rows)).collect();
    let rows = runs.iter().map(Range::len).sum::<usize>();
    let flops = rows * k * (2 * k * (lags + 1) + 20);
    // Each task keeps its own sums. It needs many rows to pay for them, and they must stay small.
    let most = ((1 << 21) / (k * k * (lags + 1))).clamp(2, 64);
    let tasks: usize = 1 << (flops / 1_000_000).min((rows / 2000).max(2)).clamp(1, most).ilog2();
    let sum_blocks = |blocks: &[Range<usize>]| sum_blocks(window, blocks, lags, with_totals);
    if tasks == 1 || blocks.is_empty() {
        return sum_blocks(&blocks);
    }
    let shares =
        (0..tasks).map(|task| &blocks[task * blocks.len() / tasks..(task + 1) * blocks.len() / tasks]);
    let parts = exec::map(shares, flops, sum_blocks)?;
    let total = parts.into_iter().reduce(|mut total, part| {
        total.cross.add_scaled(1.0, &part.cross);
        add_scaled(&mut total.totals, 1.0, &part.totals);
        total
    });
    Ok(total.expect("there is a block"))
}

fn sum_blocks(window: &Window, blocks: &[Range<usize>], lags: usize, with_totals: bool) -> Result<Products> {
    let (k, longest) = (window.width(), blocks.iter().map(Range::len).max().unwrap_or(0));
    let mut sums = Sums::new(k, lags);
    let mut totals = vec![0.0; if with_totals { k } else { 0 }];
    let mut rows = Vec::with_capacity(k * (lags + longest) + PANEL + MAX_LANES);
    for (index, block) in blocks.iter().enumerate() {
        if index % 16 == 15 || k >= WIDE {
            exec::checkpoint()?;
        }
        window.load(block.clone(), lags, &mut rows);
        if with_totals {
            add_column_sums(&mut totals, &rows[k * lags..], (64 / k).max(1));
        }
        rows.extend([0.0; PANEL + MAX_LANES]);
        sums.add(&rows, block.len());
    }
    Ok(Products { cross: sums.finish(), totals })
}

/// Running sums, in the layout that the tiles write: a block of `step` rows for each pair of panels.
struct Sums {
    k: usize,
    lags: usize,
    /// Narrow data is a single panel.
    panels: usize,
    step: usize,
    width: usize,
    values: Matrix,
    packed: Vec<f64>,
}

impl Sums {
    fn new(k: usize, lags: usize) -> Self {
        let (panels, step, width) = match k {
            1 => (1, PANEL, lags + PANEL),
            ..WIDE => (1, k, k * (lags + 1)),
            _ => (k.div_ceil(PANEL), PANEL, PANEL * (lags + 1)),
        };
        let values = Matrix::zeros(panels * panels * step, width.next_multiple_of(MAX_LANES));
        Self { k, lags, panels, step, width, values, packed: Vec::new() }
    }

    /// `rows` holds the lags, `count` target rows, and some zeros.
    fn add(&mut self, rows: &[f64], count: usize) {
        let Self { k, lags, panels, step, width, .. } = *self;
        if panels == 1 {
            let product = Product {
                targets: &rows[k * lags..],
                windows: rows,
                count: (count * k).div_ceil(step),
                step,
                width,
            };
            return add_product(&product, self.values.values_mut());
        }
        let panel_size = PANEL * (lags + count);
        self.packed.resize(panels * panel_size + 2 * MAX_LANES, 0.0);
        let aligned = self.packed.as_ptr().align_offset(8 * MAX_LANES).min(MAX_LANES);
        let packed = &mut self.packed[aligned..];
        // The last panel may run into the next row. Those sums are never read.
        for (panel, packed) in packed.chunks_exact_mut(panel_size).take(panels).enumerate() {
            for (t, packed) in packed.as_chunks_mut::<PANEL>().0.iter_mut().enumerate() {
                packed.copy_from_slice(&rows[t * k + panel * PANEL..][..PANEL]);
            }
        }
        let block_size = step * self.values.cols();
        for (pair, sums) in self.values.values_mut().chunks_exact_mut(block_size).enumerate() {
            let (targets, windows) =
                (&packed[pair / panels * panel_size + PANEL * lags..], &packed[pair % panels * panel_size..]);
            add_product(&Product { targets, windows, count, step, width }, sums);
        }
    }

    fn finish(self) -> Matrix {
        let Self { k, lags, panels, width, values, .. } = self;
        match k {
            1 => {
                Matrix::from_fn(1, lags + 1, |_, j| (0..PANEL).map(|phase| values[(phase, phase + j)]).sum())
            }
            ..WIDE => values.into_leading(k, width),
            _ => {
                let mut cross = Vec::with_capacity(k * k * (lags + 1));
                for (i, slot) in (0..k).flat_map(|i| (0..=lags).map(move |slot| (i, slot))) {
                    let first = i / PANEL * panels * PANEL + i % PANEL;
                    cross.extend(
                        (0..k).map(|j| values[(first + j / PANEL * PANEL, slot * PANEL + j % PANEL)]),
                    );
                }
                Matrix::from_vec(k, k * (lags + 1), cross)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rows::Rows;
    use crate::testing::{assert_close, normals};

    #[test]
    fn every_tile_shape_matches_the_plain_sum() {
        for (k, lags) in (1..=26).flat_map(|k| [0, 1, 2, 5, 13].map(|lags| (k, lags))) {
            let values = normals(k as u64, 700 * k);
            let (rows, runs) = ([Rows::new(&values, k)], [13..14, 30..333, 350..700]);
            let window = Window::new(&rows, vec![0.0; k], vec![1.0; k]);
            let targets = || runs.iter().cloned().flatten();
            let expected = Matrix::from_fn(k, k * (lags + 1), |i, j| {
                targets().map(|t| values[t * k + i] * values[(t - lags) * k + j]).sum()
            });
            let totals: Vec<f64> = (0..k).map(|j| targets().map(|t| values[t * k + j]).sum()).collect();
            let actual = products(&window, &runs, lags, true).unwrap();
            assert_close(actual.cross.values(), expected.values(), 1e-13);
            assert_close(&actual.totals, &totals, 1e-12);
        }
    }
}
