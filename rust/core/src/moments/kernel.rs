//! The lag-moment kernel: `sum_t z[t] (z[t-p], ..., z[t])'`, in `2 n k^2 (p + 1)` operations.
//!
//! In row-major data the second factor is the `k (p + 1)` numbers that start at `z[t-p]`, so the sum
//! is one matrix product over overlapping rows. Narrow data uses register tiles; wide data, faer.

use std::ops::Range;

use pulp::{Arch, Simd};

use super::window::Window;
use crate::linalg::vector::add_scaled;
use crate::linalg::{self, Matrix, View};
use crate::{Result, exec};

/// From this many columns on, packing the operands pays.
const WIDE: usize = 24;
/// The most values in a vector register. Tiles may read this far past the data.
const MAX_LANES: usize = 8;
/// One series is read as this many interleaved ones, so that a tile has rows to share its loads.
const PHASES: usize = 4;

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
    let block_rows = if k < WIDE { (2560 / k).max(2 * lags) } else { k.clamp(256, 512) };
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
    let shares = (0..tasks).map(|task| &blocks[task * blocks.len() / tasks..(task + 1) * blocks.len() / tasks]);
    let parts = exec::map(shares, flops, sum_blocks)?;
    let total = parts.into_iter().reduce(|mut total, part| {
        total.cross.add_scaled(1.0, &part.cross);
        add_scaled(&mut total.totals, 1.0, &part.totals);
        total
    });
    Ok(total.expect("there is a block"))
}

fn sum_blocks(window: &Window, blocks: &[Range<usize>], lags: usize, with_totals: bool) -> Result<Products> {
    let k = window.width();
    let (history, step) = (k * lags, if k == 1 { PHASES } else { k });
    let mut sums = Matrix::zeros(step, (history + step).next_multiple_of(MAX_LANES));
    let mut totals = vec![0.0; if with_totals { k } else { 0 }];
    let longest = blocks.iter().map(Range::len).max().unwrap_or(0);
    let mut buffer = Vec::with_capacity(history + k * longest + PHASES + MAX_LANES);
    for (index, block) in blocks.iter().enumerate() {
        if index % 16 == 15 {
            exec::checkpoint()?;
        }
        window.load(block.clone(), lags, &mut buffer);
        if with_totals {
            add_totals(&buffer[history..], &mut totals);
        }
        buffer.extend([0.0; PHASES + MAX_LANES]);
        let count = (block.len() * k).div_ceil(step);
        if k < WIDE {
            add_tiles(&buffer, history, count, &mut sums);
        } else {
            let (targets, windows) = (View::new(&buffer[history..][..count * k], count, k), history + k);
            let windows = View::strided(&buffer, count, windows, k);
            linalg::multiply_add(sums.block_mut(0..k, 0..history + k), 1.0, targets.t(), windows);
        }
    }
    let cross = match k {
        1 => Matrix::from_fn(1, lags + 1, |_, j| (0..PHASES).map(|phase| sums[(phase, phase + j)]).sum()),
        _ => sums.into_leading(k, history + k),
    };
    Ok(Products { cross, totals })
}

/// Adds each column's sum to `totals`. Several rows are summed as one, to fill the vectors.
fn add_totals(values: &[f64], totals: &mut [f64]) {
    let k = totals.len();
    let mut lanes = vec![0.0; k * (64 / k).max(1)];
    values.chunks(lanes.len()).for_each(|piece| add_scaled(&mut lanes, 1.0, piece));
    lanes.chunks(k).for_each(|row| totals.iter_mut().zip(row).for_each(|(total, value)| *total += value));
}

/// `sums[i][j] += sum_t z[t step + history + i] z[t step + j]` for `t < count`, with `step = sums.rows()`.
#[pulp::with_simd(add_tiles = Arch::new())]
#[inline(always)]
fn add_tiles_with<S: Simd>(simd: S, z: &[f64], history: usize, count: usize, sums: &mut Matrix) {
    let (step, lanes) = (sums.rows(), S::F64_LANES);
    for rows in even_split(step, 6) {
        // A tile has at most twelve accumulators, which leaves four of sixteen registers for operands.
        for vectors in even_split((history + step).div_ceil(lanes), (12 / rows.len()).min(4)) {
            let corner = (rows.start, vectors.start * lanes);
            let (targets, windows) = (&z[history + corner.0..], &z[corner.1..]);
            macro_rules! by_shape {
                ($(($r:literal, $v:literal))*) => {
                    match (rows.len(), vectors.len()) {
                        $(($r, $v) => add_tile::<S, $r, $v>(simd, targets, windows, count, sums, corner),)*
                        _ => unreachable!("tiles have at most twelve accumulators"),
                    }
                };
            }
            by_shape!((2, 1)(2, 2)(2, 3)(2, 4)(3, 1)(3, 2)(3, 3)(3, 4)(4, 1)(4, 2)(4, 3)(5, 1)(5, 2)(6, 1)(
                6, 2
            ));
        }
    }
}

/// Cuts `0..total` into the fewest pieces of at most `most`, as equal as can be.
#[inline(always)]
fn even_split(total: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let pieces = total.div_ceil(most);
    (0..pieces).map(move |i| i * total / pieces..(i + 1) * total / pieces)
}

#[inline(always)]
fn add_tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    targets: &[f64],
    windows: &[f64],
    count: usize,
    sums: &mut Matrix,
    (first_row, first_column): (usize, usize),
) {
    let (step, width) = (sums.rows(), VECTORS * S::F64_LANES);
    let mut tile = [[simd.splat_f64s(0.0); VECTORS]; ROWS];
    assert!(
        count > 0
            && (count - 1) * step + ROWS <= targets.len()
            && (count - 1) * step + width <= windows.len()
    );
    for start in (0..count).map(|t| t * step) {
        // SAFETY: the assertion above covers the last, and so every, value of `start`.
        let (target, window) = unsafe {
            (targets.get_unchecked(start..start + ROWS), windows.get_unchecked(start..start + width))
        };
        let window = S::as_simd_f64s(window).0;
        for i in 0..ROWS {
            let weight = simd.splat_f64s(target[i]);
            for j in 0..VECTORS {
                tile[i][j] = simd.mul_add_e_f64s(weight, window[j], tile[i][j]);
            }
        }
    }
    for i in 0..ROWS {
        let row = S::as_mut_simd_f64s(&mut sums.row_mut(first_row + i)[first_column..][..width]).0;
        for j in 0..VECTORS {
            row[j] = simd.add_f64s(row[j], tile[i][j]);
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

    #[test]
    fn the_portable_tiles_match_the_vector_ones() {
        let z = normals(1, 400);
        let (mut vector, mut scalar) = (Matrix::zeros(5, 24), Matrix::zeros(5, 24));
        add_tiles(&z, 15, 60, &mut vector);
        add_tiles_with(pulp::Scalar::new(), &z, 15, 60, &mut scalar);
        assert_close(vector.into_leading(5, 20).values(), scalar.into_leading(5, 20).values(), 1e-13);
    }
}
