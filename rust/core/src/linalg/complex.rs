//! Square complex matrices, row-major, as the frequency domain needs them.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::{Accum, MatMut, MatRef, Par};

use super::Complex;

/// Replaces `rhs` with `a^-1 rhs`, where both have `size` rows.
pub fn solve_complex(a: &[Complex], size: usize, rhs: &mut [Complex]) {
    if let [a] = a {
        return rhs.iter_mut().for_each(|value| *value /= a);
    }
    let rhs = MatMut::from_row_major_slice_mut(rhs, size, rhs.len() / size);
    MatRef::from_row_major_slice(a, size, size).partial_piv_lu().solve_in_place(rhs);
}

/// `a middle a*`.
pub fn sandwich_complex(a: &[Complex], middle: &[Complex], size: usize) -> Vec<Complex> {
    if let ([a], [middle]) = (a, middle) {
        return vec![middle * a.norm_sqr()];
    }
    // Read as column-major, each slice is its matrix's transpose.
    let transposed = |values| MatRef::from_column_major_slice(values, size, size);
    let product = |left: MatRef<Complex>, right: MatRef<Complex>| {
        let mut out = vec![Complex::default(); size * size];
        matmul(
            MatMut::from_column_major_slice_mut(&mut out, size, size),
            Accum::Replace,
            left,
            right,
            Complex::ONE,
            Par::Seq,
        );
        out
    };
    let conjugate: Vec<Complex> = a.iter().map(Complex::conj).collect();
    product(transposed(&conjugate).transpose(), transposed(&product(transposed(middle), transposed(a))))
}
