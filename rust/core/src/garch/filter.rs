//! The variance recursion, forwards.

use super::Model;
use crate::linalg::vector::vectorized;

/// The recursion between two rows.
#[derive(Clone)]
pub struct Filter<'a> {
    model: &'a Model,
    /// For each of the next rows: omega, and what the rows so far add to its variance.
    pending: Vec<f64>,
}

impl<'a> Filter<'a> {
    pub fn new(model: &'a Model) -> Self {
        let lags = model.alpha.len();
        let from = |lag: usize| model.alpha[lag..].iter().chain(&model.beta[lag..]).sum::<f64>();
        Self { model, pending: (0..lags).map(|lag| model.omega + from(lag) * model.presample).collect() }
    }

    pub fn next_variance(&self) -> f64 {
        self.pending[0]
    }

    pub fn rewind_to(&mut self, earlier: &Self) {
        self.pending.copy_from_slice(&earlier.pending);
    }

    /// Takes in the next rows, and writes the variance of each.
    pub fn run(&mut self, y: &[f64], variances: &mut [f64]) {
        let model = self.model;
        // A copy of known length stays in registers.
        vectorized(
            #[inline(always)]
            || match self.pending[..] {
                [a] => self.pending.copy_from_slice(&advance(model, [a], y, variances)),
                [a, b] => self.pending.copy_from_slice(&advance(model, [a, b], y, variances)),
                [a, b, c] => self.pending.copy_from_slice(&advance(model, [a, b, c], y, variances)),
                _ => _ = advance(model, &mut self.pending, y, variances),
            },
        );
    }

    /// Takes in the row that has this standardised shock, and returns it.
    pub fn draw(&mut self, shock: f64) -> f64 {
        let y = self.model.mean + shock * self.next_variance().sqrt();
        advance(self.model, &mut self.pending, &[y], &mut [0.0]);
        y
    }
}

#[inline(always)]
fn advance<P: AsMut<[f64]>>(model: &Model, mut state: P, y: &[f64], variances: &mut [f64]) -> P {
    let pending = state.as_mut();
    let lags = pending.len();
    let (alpha, beta) = (&model.alpha[..lags], &model.beta[..lags]);
    for (y, out) in y.iter().zip(variances) {
        let variance = pending[0];
        let (square, missing) = if y.is_nan() { (0.0, 1.0) } else { ((y - model.mean).powi(2), 0.0) };
        for lag in 0..lags {
            let later = if lag + 1 < lags { pending[lag + 1] } else { model.omega };
            // Only the last operation waits for the row before.
            pending[lag] = (beta[lag] + missing * alpha[lag]).mul_add(variance, later + alpha[lag] * square);
        }
        *out = variance;
    }
    state
}
