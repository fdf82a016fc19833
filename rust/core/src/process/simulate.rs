//! Gaussian sample paths.

use super::{Process, require_finite};
use crate::linalg::vector::{add_scaled, add_to_rows};
use crate::linalg::{self, Matrix, View, ViewMut};
use crate::{Result, exec, limits, random};

/// Each piece of about this many values has its own random stream.
const PIECE_VALUES: usize = 1 << 14;

impl Process {
    /// `n` rows, from the stationary law if there is one, and else from a past of zeros.
    pub fn simulate(&self, n: usize, seed: u64) -> Result<Vec<f64>> {
        let (k, p) = (self.k(), self.ar.order().max(1));
        let size = limits::array_size("the simulation", &[n, k])?;
        let (past, past_noise) = self.draw_past(seed)?;
        let mut path = vec![0.0; past.len() + size];
        path[..past.len()].copy_from_slice(&past);
        self.draw_moving_average(past_noise, seed, &mut path[past.len()..])?;
        self.ar.recurse(&mut path, 1, p)?;
        path.drain(..past.len());
        require_finite(&path)?;
        Ok(path)
    }

    /// Adds `constant + e[t] + sum ma[j] e[t-1-j]` to `out`, given the `q` noise terms before it.
    fn draw_moving_average(&self, past_noise: Vec<f64>, seed: u64, out: &mut [f64]) -> Result<()> {
        let (k, memory, root) = (self.k(), past_noise.len(), linalg::semidefinite_root(&self.noise_cov));
        let ma_lags: Vec<usize> = self.ma.nonzero().collect();
        // Adds what some rows of noise, which end where `out` starts, do to the rows after them.
        let spill = |noise: &[f64], out: &mut [f64]| {
            for &lag in &ma_lags {
                let reach = (lag + 1) * k;
                let rows = reach.saturating_sub(noise.len()).min(out.len())..reach.min(out.len());
                let first = noise.len().saturating_sub(reach);
                add_transformed(&mut out[rows.clone()], self.ma.view(lag), &noise[first..][..rows.len()]);
            }
        };
        let (piece, flops) = (PIECE_VALUES.next_multiple_of(k), out.len() * (200 + 8 * k * ma_lags.len()));
        let tails = exec::map(out.chunks_mut(piece).enumerate(), flops, |(index, out)| {
            add_transformed(
                out,
                root.view(),
                &random::normals(&mut random::stream(seed, index + 1), out.len()),
            );
            let noise = if memory > 0 { out.to_vec() } else { Vec::new() };
            for &lag in &ma_lags {
                let later = out.get_mut((lag + 1) * k..).unwrap_or_default();
                add_transformed(later, self.ma.view(lag), &noise[..later.len()]);
            }
            add_to_rows(out, 1.0, &self.constant);
            Ok(noise[noise.len().saturating_sub(memory)..].to_vec())
        })?;
        let noise_before = std::iter::once(&past_noise).chain(&tails);
        noise_before
            .zip((0..out.len()).step_by(piece))
            .for_each(|(noise, start)| spill(noise, &mut out[start..]));
        Ok(())
    }

    /// The last `max(p, 1)` rows and `q` noise terms before a sample, oldest first.
    fn draw_past(&self, seed: u64) -> Result<(Vec<f64>, Vec<f64>)> {
        let (k, p, q) = (self.k(), self.ar.order().max(1), self.ma.order());
        if !self.is_stationary()? {
            return Ok((vec![0.0; p * k], vec![0.0; q * k]));
        }
        let root = linalg::semidefinite_root(&self.state_covariance()?);
        let mut state = root.times_vector(&random::normals(&mut random::stream(seed, 0), root.rows()));
        add_scaled(&mut state, 1.0, &self.mean()?.repeat(p));
        let oldest_first = |rows: &[f64]| rows.chunks(k).rev().flatten().copied().collect();
        Ok((oldest_first(&state[..p * k]), oldest_first(&state[p * k..])))
    }

    /// Paths `[path][step][series]` round a forecast `mean`, for a process whose past is known exactly.
    pub fn future_paths(&self, mean: &[f64], paths: usize, seed: u64) -> Result<Vec<f64>> {
        let (k, root) = (self.k(), linalg::semidefinite_root(&self.noise_cov));
        let mut out = vec![0.0; limits::array_size("the paths", &[paths, mean.len()])?];
        let (together, flops) =
            ((PIECE_VALUES / mean.len()).clamp(1, 64), out.len() * (200 + 2 * k * self.ar.order()));
        exec::for_each(out.chunks_mut(together * mean.len()).enumerate(), flops, |(index, out)| {
            // The paths of one task advance together, as the columns of a block.
            let (width, stream) = (out.len() / mean.len(), &mut random::stream(seed, index));
            let mut blocks = Matrix::zeros(mean.len(), width);
            let draws = random::normals(stream, out.len());
            for (block, draws) in blocks.values_mut().chunks_mut(k * width).zip(draws.chunks(k * width)) {
                linalg::multiply_add(
                    ViewMut::new(block, k, width),
                    1.0,
                    root.view(),
                    View::new(draws, k, width),
                );
            }
            let noise = if self.ma.order() > 0 { blocks.clone() } else { Matrix::default() };
            for lag in self.ma.nonzero() {
                for now in ((lag + 1) * k..mean.len()).step_by(k) {
                    let then = noise.block(now - (lag + 1) * k..now - lag * k, 0..width);
                    linalg::multiply_add(
                        blocks.block_mut(now..now + k, 0..width),
                        1.0,
                        self.ma.view(lag),
                        then,
                    );
                }
            }
            self.ar.recurse(blocks.values_mut(), width, 1)?;
            crate::rows::transpose(blocks.values(), width, (mean.len(), width), out, mean.len());
            out.chunks_mut(mean.len()).for_each(|path| add_scaled(path, 1.0, mean));
            require_finite(out)
        })?;
        Ok(out)
    }
}

/// `out[t] += matrix * rows[t]` for each row.
fn add_transformed(out: &mut [f64], matrix: View, rows: &[f64]) {
    let (k, n) = (matrix.rows(), rows.len() / matrix.rows());
    if k == 1 {
        return add_scaled(out, matrix.at(0, 0), rows);
    }
    linalg::multiply_add(ViewMut::new(out, n, k), 1.0, View::new(rows, n, k), matrix.t());
}
