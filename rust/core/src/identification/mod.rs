//! What to fit: unit-root tests, how often to difference, and the orders that correlations suggest.

mod adf;
mod differences;
mod kpss;
mod observed;
mod stl;

pub use adf::{Augmentation, adf};
pub use differences::{ndiffs, nsdiffs, seasonal_strength};
pub use kpss::{Bandwidth, kpss};

/// A test of a unit root, or of stationarity.
#[derive(Debug, Clone, Copy)]
pub struct UnitRootTest {
    pub statistic: f64,
    pub pvalue: f64,
    pub lags: usize,
    pub nobs: usize,
}

/// The deterministic part of a series under test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Trend {
    None,
    Level,
    Line,
}

impl Trend {
    fn terms(self) -> usize {
        self as usize
    }
}
