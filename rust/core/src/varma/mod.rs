//! Vector ARMA models, as maps from free parameters to the [`likelihood`](crate::likelihood) engine:
//!
//! `ar(B) seasonal_ar(B^s) y[t] = constant + effects x[t] + ma(B) seasonal_ma(B^s) e[t]`.
//!
//! A [`Form`] says which coefficients are free, and a [`Problem`] joins it to standardised data. A
//! *point* is a flat vector of a problem's parameters, in those standard units. A [`Surface`] gives the
//! likelihood and its gradient at a point, and the problem turns one into a process or a forecast.

mod auto;
mod bootstrap;
mod canonical;
mod form;
mod information;
mod parameters;
mod peaks;
mod problem;
mod refine;
pub mod region;
mod results;
mod ridge;
mod rotation;
mod scatter;
mod search;
mod start;
mod surface;
#[cfg(test)]
mod tests;
mod uncertainty;

pub use auto::{Candidate, choose_order};
pub use bootstrap::bootstrap;
pub use form::{Factor, Form};
pub use information::inverse_information;
pub use parameters::Parameters;
pub use peaks::maximize;
pub use problem::{Problem, Tables, Unit};
pub use refine::refine;
pub use results::Estimates;
pub use search::Peak;
pub use surface::Surface;
pub use uncertainty::{Uncertainty, uncertain_forecast};
