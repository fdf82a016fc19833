//! Regression with multiplicative seasonal ARIMA errors, for one series:
//!
//! `ar(B) sar(B^s) (1 - B)^d (1 - B^s)^D (z[t] - constant - beta' x[t]) = ma(B) sma(B^s) e[t]`
//!
//! `z` is the series or its Box-Cox transform. AR terms take a minus sign and MA terms a plus sign.
//! The constant is a mean, or `drift * t` under one difference. [`fit`] and [`auto_arima`] give an
//! [`Arima`], which holds parameters and no data; errors, covariances and forecasts come on request.

mod auto;
mod basis;
mod batch;
mod boxcox;
mod covariance;
mod estimate;
mod model;
mod objective;
mod order;
mod pairs;
mod peaks;
mod problem;
mod roots;
mod search;
mod start;
mod surface;
#[cfg(test)]
mod tests;

pub use auto::{AutoSpec, auto_arima};
pub use batch::{Batch, Recipe};
pub use boxcox::{BoxCox, Transform};
pub use estimate::{Fit, fit};
pub use model::{Arima, Prediction};
pub use order::{Factor, Order};
pub use problem::Problem;
pub use roots::{ON_CIRCLE, Roots};
pub use search::{Candidate, Verdict};
pub use surface::Surface;

use crate::rows::Rows;

/// A series, and a row of regressors for each of its values. A NaN in either makes the row a gap.
#[derive(Debug, Clone, Copy)]
pub struct Data<'a> {
    pub y: &'a [f64],
    pub exog: Option<Rows<'a>>,
}

impl Data<'_> {
    pub fn regressors(&self) -> usize {
        self.exog.map_or(0, |exog| exog.k())
    }

    fn is_observed(&self, t: usize) -> bool {
        !self.y[t].is_nan() && self.exog.is_none_or(|exog| !exog.row(t).iter().any(|x| x.is_nan()))
    }

    /// Without the rows before the first observed one.
    fn trimmed(self) -> Self {
        let rows = (0..self.y.len()).find(|&t| self.is_observed(t)).unwrap_or(self.y.len())..self.y.len();
        Self { y: &self.y[rows.clone()], exog: self.exog.map(|exog| exog.slice(rows)) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Method {
    #[default]
    Exact,
    /// Least squares on the errors that follow the first `p + P s` differenced rows.
    Conditional,
}

/// The model to fit. Its parameters are the ARMA coefficients, the constant, and the regressors'.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Spec {
    pub order: Order,
    pub constant: bool,
    pub method: Method,
    pub transform: Transform,
    /// The position and value of each parameter that is not to be estimated.
    pub fixed: Vec<(usize, f64)>,
}

impl Spec {
    fn fixed_value(&self, position: usize) -> Option<f64> {
        self.fixed.iter().find(|fixed| fixed.0 == position).map(|fixed| fixed.1)
    }
}
