//! Helpers for the unit tests.

use crate::linalg::Matrix;
use crate::random;

pub fn normals(seed: u64, count: usize) -> Vec<f64> {
    random::normals(&mut random::stream(seed, 0), count)
}

pub fn normal_matrix(seed: u64, rows: usize, cols: usize) -> Matrix {
    Matrix::from_vec(rows, cols, normals(seed, rows * cols))
}

/// Asserts agreement to `tolerance` times the largest expected value.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let size = expected.iter().fold(0.0f64, |size, x| size.max(x.abs()));
    for (i, (a, e)) in actual.iter().zip(expected).enumerate() {
        assert!((a - e).abs() <= tolerance * size, "entry {i}: {a} is not {e}");
    }
}
