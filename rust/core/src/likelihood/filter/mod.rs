//! Lag polynomials applied to a series, from a zero past. A series is row-major, `k` values a row.
//!
//! The transposed forms run backwards in time from a zero future, and carry gradients.
//! Each costs `k^2` multiplications for each row and listed lag.

mod vector;

use super::Polynomial;
use crate::exec;
use crate::linalg::vector::{add_scaled, dot};
use crate::process::divide_scalars;

/// `out[t] += weight * block x[t]`, or with `block'`, over the rows of the shorter series.
#[inline]
pub fn add_product<const TRANSPOSED: bool>(k: usize, out: &mut [f64], weight: f64, block: &[f64], x: &[f64]) {
    match k {
        1 => add_scaled(out, weight * block[0], x),
        _ => vector::add_product::<TRANSPOSED>(k, out, weight, block, x),
    }
}

/// `block += weight * sum left[t] right[t]'`, over the rows of the shorter series.
#[inline]
pub fn add_outer(k: usize, block: &mut [f64], weight: f64, left: &[f64], right: &[f64]) {
    match k {
        1 => block[0] += weight * dot(left, right),
        _ => vector::add_outer(k, block, weight, left, right),
    }
}

/// Makes `out` the first `len` values of `x`, continued with zeros.
pub fn copy_padded(out: &mut Vec<f64>, x: &[f64], len: usize) {
    out.clear();
    out.reserve(len);
    out.extend_from_slice(&x[..len.min(x.len())]);
    out.resize(len, 0.0);
}

/// Makes `out` `len` values long, and has `write` fill in each piece of whole rows, given where it starts.
///
/// The pieces of a long series stay in the cache, and are shared among threads. `terms` is the number of products.
pub fn fill_in_pieces(
    out: &mut Vec<f64>,
    len: usize,
    k: usize,
    terms: usize,
    write: impl Fn(usize, &mut [f64]) + Sync,
) {
    let size = k * (8192 / k).max(256);
    if out.capacity() < len {
        // New zeros cost nothing until they are written, and then on every thread.
        *out = vec![0.0; len];
    }
    out.resize(len, 0.0);
    if len <= size {
        return write(0, out);
    }
    // A cancellation lasts, so the caller's next checkpoint reports it.
    let _ = exec::for_each(out.chunks_mut(size).enumerate(), len * (10 + 4 * k * terms), |(index, piece)| {
        write(index * size, piece);
        Ok(())
    });
}

/// The values from `start` on, of which there may be none.
fn from(x: &[f64], start: usize) -> &[f64] {
    x.get(start..).unwrap_or_default()
}

fn write_padded(out: &mut [f64], x: &[f64]) {
    let (copied, rest) = out.split_at_mut(x.len().min(out.len()));
    copied.copy_from_slice(&x[..copied.len()]);
    rest.fill(0.0);
}

impl Polynomial {
    /// Makes `out` the first `len` values of `self(B) x`, where `x` continues with zeros.
    pub fn multiply(&self, x: &[f64], out: &mut Vec<f64>, len: usize) {
        let k = self.k();
        fill_in_pieces(out, len, k, self.lags().len(), |start, piece| {
            let end = start + piece.len();
            write_padded(piece, from(x, start));
            for (lag, block) in self.terms().take_while(|(lag, _)| lag * k < end) {
                let first = start.max(lag * k);
                add_product::<false>(k, &mut piece[first - start..], 1.0, block, from(x, first - lag * k));
            }
        });
    }

    /// `out[t] = x[t] + sum c[l]' x[t + l]`.
    pub fn multiply_transposed(&self, x: &[f64], out: &mut Vec<f64>) {
        let k = self.k();
        fill_in_pieces(out, x.len(), k, self.lags().len(), |start, piece| {
            write_padded(piece, &x[start..]);
            for (lag, block) in self.terms().take_while(|(lag, _)| start + lag * k < x.len()) {
                add_product::<true>(k, piece, 1.0, block, &x[start + lag * k..]);
            }
        });
    }

    /// Replaces `x` with `self(B)^-1 x`.
    pub fn divide(&self, x: &mut [f64]) {
        self.recurse::<false>(x);
    }

    /// `x[t] -= sum c[l]' x[t + l]`, from the last row to the first.
    pub fn divide_transposed(&self, x: &mut [f64]) {
        self.recurse::<true>(x);
    }

    fn recurse<const BACKWARD: bool>(&self, x: &mut [f64]) {
        match (self.degree(), self.k()) {
            (0, _) => {}
            (_, 1) => divide_scalars::<BACKWARD>(self.lags(), self.values(), x),
            _ => vector::recurse::<BACKWARD>(self, x),
        }
    }

    /// `c[l] += weight * sum left[t + l] right[t]'`: the gradient of `left' self(B) right`.
    pub fn add_correlations(&mut self, weight: f64, left: &[f64], right: &[f64]) {
        let k = self.k();
        for (lag, block) in self.terms_mut().take_while(|(lag, _)| lag * k < left.len()) {
            add_outer(k, block, weight, &left[lag * k..], right);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, normals};

    #[test]
    fn products_in_pieces_match_the_plain_sum() {
        for (k, rows, len) in [(1, 70_000, 70_020), (3, 9000, 6000), (9, 2000, 9000)] {
            let polynomial = Polynomial::new(k, vec![1, 12, 1500], normals(1, 3 * k * k));
            let (x, mut forward, mut backward) = (normals(2, rows * k), vec![1.0; 50], Vec::new());
            polynomial.multiply(&x, &mut forward, len * k);
            polynomial.multiply_transposed(&x, &mut backward);
            let at = |t: Option<usize>, j: usize| t.and_then(|t| x.get(t * k + j)).copied().unwrap_or(0.0);
            let entry = |place: usize, transposed: bool| {
                let (t, i) = (place / k, place % k);
                let term = |lag: usize, c: &[f64], j: usize| match transposed {
                    true => c[j * k + i] * at(Some(t + lag), j),
                    false => c[i * k + j] * at(t.checked_sub(lag), j),
                };
                let sum = |(lag, c)| (0..k).map(|j| term(lag, c, j)).sum::<f64>();
                at(Some(t), i) + polynomial.terms().map(sum).sum::<f64>()
            };
            assert_close(&forward, &Vec::from_iter((0..len * k).map(|place| entry(place, false))), 1e-14);
            assert_close(&backward, &Vec::from_iter((0..rows * k).map(|place| entry(place, true))), 1e-14);
        }
    }
}
