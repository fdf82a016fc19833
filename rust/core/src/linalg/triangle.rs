//! A symmetric matrix as the list of its lower triangle, row by row.

use super::Matrix;

pub fn lower_triangle(k: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..k).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

/// The symmetric matrix with this [`lower_triangle`].
pub fn symmetric(k: usize, triangle: &[f64]) -> Matrix {
    Matrix::from_fn(k, k, |i, j| triangle[triangle_place(i, j)])
}

/// Where a symmetric matrix's entry lies in its [`lower_triangle`].
pub fn triangle_place(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}
