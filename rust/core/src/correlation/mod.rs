//! Sample correlograms. `acov[h][i][j] = cov(y_i[t], y_j[t-h])`, with divisor `n`.

mod partial;
mod sample;

pub use partial::{PacfMethod, iacf, pacf, partial_correlation};
pub use sample::{Missing, Sample, yule_walker};
