//! Lag polynomials applied to a series, from a zero past. A series is row-major, `k` values a row.
//!
//! The transposed forms run backwards in time from a zero future, and carry gradients.
//! Each costs `k^2` multiplications for each row and listed lag.

mod vector;

use super::Polynomial;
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

impl Polynomial {
    /// Makes `out` the first `len` values of `self(B) x`, where `x` continues with zeros.
    pub fn multiply(&self, x: &[f64], out: &mut Vec<f64>, len: usize) {
        let k = self.k();
        copy_padded(out, x, len);
        for (lag, block) in self.terms().take_while(|(lag, _)| lag * k < len) {
            add_product::<false>(k, &mut out[lag * k..], 1.0, block, x);
        }
    }

    /// `out[t] = x[t] + sum c[l]' x[t + l]`.
    pub fn multiply_transposed(&self, x: &[f64], out: &mut Vec<f64>) {
        let k = self.k();
        copy_padded(out, x, x.len());
        for (lag, block) in self.terms().take_while(|(lag, _)| lag * k < x.len()) {
            add_product::<true>(k, out, 1.0, block, &x[lag * k..]);
        }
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
