//! Granger causality: tests on data, and measures of a model. Matrices are `[effect][cause]`.

mod compare;
mod geweke;
mod network;
mod partial;
mod robust;
mod spectral;

pub use compare::{Comparison, Outcome, Question, Statistic, instantaneous};
pub use geweke::{geweke, spectral_granger};
pub use network::{Network, conditional_network, pairwise_network};
pub use partial::partial_granger;
pub use robust::robust_wald;
pub use spectral::{coherence, dtf, new_causality, new_causality_spectra, pdc};
