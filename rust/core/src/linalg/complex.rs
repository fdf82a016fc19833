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
        let mut out = vec![Complex::default(); size * size];
        for (own, out) in a.chunks_exact(size).zip(out.chunks_exact_mut(size)) {
            let mut left = [Complex::default(); SMALL];
            for (weight, row) in own.iter().zip(middle.chunks_exact(size)) {
                left.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
            }
            for (entry, other) in out.iter_mut().zip(a.chunks_exact(size)) {
                *entry = left.iter().zip(other).map(|(left, other)| left * other.conj()).sum();
            }
        }
        return out;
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
