//! Lag moments: what the data holds.
//!
//! Correlograms read [`lag_sums`]. Every regression on lagged values reads a [`Factor`], the
//! triangular square root of a [`Design`]'s cross-products. Neither ever builds the lagged design.

mod canonical;
mod design;
mod factor;
mod fourier;
mod gram;
mod kernel;
mod regression;
mod scan;
mod sums;
mod tiles;
mod window;

pub use canonical::Canonical;
pub use design::{Design, Precision, Term};
pub use factor::{Factor, Variable};
pub use regression::Regression;
pub use scan::{Summary, standardize, summarize};
pub use sums::{TOGETHER, lag_sums, own_lag_sums, pair_counts, plain_lag_sums};
