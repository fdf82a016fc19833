//! Square complex matrices, row-major, as the frequency domain needs them.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::{Accum, MatMut, MatRef, Par};

use super::Complex;

/// Up to this size, faer's fixed costs outweigh its speed.
const SMALL: usize = 6;

/// Replaces `rhs` with `a^-1 rhs`, where both have `size` rows.
pub fn solve_complex(a: &[Complex], size: usize, rhs: &mut [Complex]) {
    if size <= SMALL {
        return eliminate(&mut a.to_vec(), size, rhs);
    }
    let rhs = MatMut::from_row_major_slice_mut(rhs, size, rhs.len() / size);
    MatRef::from_row_major_slice(a, size, size).partial_piv_lu().solve_in_place(rhs);
}

/// Gauss-Jordan elimination with row pivoting.
fn eliminate(a: &mut [Complex], size: usize, rhs: &mut [Complex]) {
    let width = rhs.len() / size;
    for j in 0..size {
        let best = (j..size)
            .max_by(|&p, &q| a[p * size + j].l1_norm().total_cmp(&a[q * size + j].l1_norm()))
            .unwrap_or(j);
        if best != j {
            (j..size).for_each(|c| a.swap(j * size + c, best * size + c));
            (0..width).for_each(|c| rhs.swap(j * width + c, best * width + c));
        }
        let inverse = a[j * size + j].inv();
        a[j * size + j..(j + 1) * size]
            .iter_mut()
            .chain(&mut rhs[j * width..][..width])
            .for_each(|x| *x *= inverse);
        for i in (0..size).filter(|&i| i != j) {
            let weight = a[i * size + j];
            (j..size).for_each(|c| a[i * size + c] -= weight * a[j * size + c]);
            (0..width).for_each(|c| rhs[i * width + c] -= weight * rhs[j * width + c]);
        }
    }
}

/// `a middle a*`.
pub fn sandwich_complex(a: &[Complex], middle: &[Complex], size: usize) -> Vec<Complex> {
    if size <= SMALL {
        let entry = |at: usize, term: &dyn Fn(usize, usize, usize) -> Complex| {
            (0..size).map(|m| term(at / size, m, at % size)).sum()
        };
        let left: Vec<Complex> =
            (0..a.len()).map(|at| entry(at, &|i, m, j| a[i * size + m] * middle[m * size + j])).collect();
        return (0..a.len())
            .map(|at| entry(at, &|i, m, j| left[i * size + m] * a[j * size + m].conj()))
            .collect();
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
