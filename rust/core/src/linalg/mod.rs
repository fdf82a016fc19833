//! Dense linear algebra. This is the only module that calls faer.

mod eigen;
mod factor;
mod lyapunov;
mod matrix;
mod product;
pub mod vector;

pub use eigen::{balance, eigenvalues, symmetric_eigen};
pub use factor::{cholesky, compress, semidefinite_root, solve, solve_complex};
pub use lyapunov::lyapunov;
pub use matrix::Matrix;
pub use num_complex::Complex64 as Complex;
pub use product::{View, ViewMut, multiply_add};
