//! Borrowed matrices, their products and triangular solves.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::reborrow::ReborrowMut;
use faer::{Accum, MatMut, MatRef, Par};

use super::{Matrix, small};

/// A borrowed matrix with any strides.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(super) MatRef<'a, f64>);

/// A mutably borrowed matrix with any strides.
pub struct ViewMut<'a>(pub(super) MatMut<'a, f64>);

impl<'a> View<'a> {
    pub fn new(values: &'a [f64], rows: usize, cols: usize) -> Self {
        Self(MatRef::from_row_major_slice(values, rows, cols))
    }

    /// Row `i` starts at `values[i * stride]`. Rows may overlap, as those of a lagged design do.
    pub fn strided(values: &'a [f64], rows: usize, cols: usize, stride: usize) -> Self {
        Self(MatRef::from_row_major_slice_with_stride(values, rows, cols, stride))
    }

    pub fn rows(self) -> usize {
        self.0.nrows()
    }

    pub fn cols(self) -> usize {
        self.0.ncols()
    }

    pub fn at(self, i: usize, j: usize) -> f64 {
        self.0[(i, j)]
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self(self.0.transpose())
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        Self(self.0.submatrix(rows.start, cols.start, rows.len(), cols.len()))
    }

    pub fn to_matrix(self) -> Matrix {
        let mut copy = Matrix::zeros(self.rows(), self.cols());
        copy.view_mut().assign(self);
        copy
    }

    pub fn times(self, other: View) -> Matrix {
        let mut product = Matrix::zeros(self.rows(), other.cols());
        multiply_add(product.view_mut(), 1.0, self, other);
        product
    }

    /// `A A'`, exactly symmetric.
    pub fn gram(self) -> Matrix {
        self.gram_of(BlockStructure::Rectangular, BlockStructure::Rectangular)
    }

    /// `U U'` for a `U` with zeros below its diagonal.
    pub(super) fn upper_gram(self) -> Matrix {
        self.gram_of(BlockStructure::TriangularUpper, BlockStructure::TriangularLower)
    }

    fn gram_of(self, shape: BlockStructure, transposed: BlockStructure) -> Matrix {
        let mut gram = Matrix::zeros(self.rows(), self.rows());
        let (half, a, out) = (BlockStructure::TriangularLower, self.0, gram.view_mut());
        if self.rows() <= small::ROWS {
            multiply_add(out, 1.0, self, self.t());
        } else {
            triangular::matmul(
                out.0,
                half,
                Accum::Replace,
                a,
                shape,
                a.transpose(),
                transposed,
                1.0,
                Par::Seq,
            );
        }
        gram.mirror_lower();
        gram
    }

    /// Replaces `rhs` with `L^-1 rhs`, where `L` is this matrix's lower triangle.
    pub fn solve_lower(self, rhs: ViewMut) {
        solve_lower_triangular_in_place(self.0, rhs.0, Par::Seq);
    }

    /// Replaces `rhs` with `U^-1 rhs`, where `U` is this matrix's upper triangle.
    pub fn solve_upper(self, rhs: ViewMut) {
        solve_upper_triangular_in_place(self.0, rhs.0, Par::Seq);
    }

    /// The inverse of this matrix's lower triangle.
    pub fn invert_lower(self) -> Matrix {
        let mut inverse = Matrix::zeros(self.rows(), self.rows());
        self.invert_lower_into(inverse.view_mut());
        inverse
    }

    /// Writes the inverse of this matrix's lower triangle to the lower triangle of `out`.
    pub fn invert_lower_into(self, out: ViewMut) {
        if self.rows() <= small::ROWS {
            return small::invert_lower(self, out);
        }
        faer::linalg::triangular_inverse::invert_lower_triangular(out.0, self.0, Par::Seq);
    }
}

impl<'a> ViewMut<'a> {
    pub fn new(values: &'a mut [f64], rows: usize, cols: usize) -> Self {
        Self(MatMut::from_row_major_slice_mut(values, rows, cols))
    }

    /// The transpose.
    pub fn t(self) -> Self {
        Self(self.0.transpose_mut())
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        Self(self.0.submatrix_mut(rows.start, cols.start, rows.len(), cols.len()))
    }

    pub fn assign(mut self, source: View) {
        self.0.rb_mut().copy_from(source.0);
    }
}

/// `out += weight * a * b`.
pub fn multiply_add(out: ViewMut, weight: f64, a: View, b: View) {
    // faer's kernels are built for column-major output, which the transposed product has.
    if out.0.col_stride() == 1 && out.0.ncols() > 1 {
        matmul(out.0.transpose_mut(), Accum::Add, b.0.transpose(), a.0.transpose(), weight, Par::Seq);
    } else {
        matmul(out.0, Accum::Add, a.0, b.0, weight, Par::Seq);
    }
}
