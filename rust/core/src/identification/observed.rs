//! A series without its gaps, and the knowledge of when what is left of it is only rounding.

use crate::Result;
use crate::linalg::vector::dot;
use crate::moments::summarize;
use crate::rows::Rows;

/// The observed values of a series with their times, centred and brought near unit size.
pub struct Observed {
    pub values: Vec<f64>,
    /// The row of each value.
    pub times: Vec<f64>,
    /// A bound on the rounding error of a value.
    rounding: f64,
}

impl Observed {
    pub fn new(y: &[f64]) -> Result<Self> {
        let summary = summarize(Rows::single(y))?[0];
        let (mean, gain) = (summary.mean, summary.gain());
        let mut values: Vec<f64> = y.iter().map(|value| (value - mean) * gain).collect();
        let mut times: Vec<f64> = (0..y.len() as i64).map(|t| t as f64).collect();
        if summary.observed < y.len() {
            times.retain(|&t| !y[t as usize].is_nan());
            values.retain(|value| !value.is_nan());
        }
        let rounding = 2.0 * f64::EPSILON * (mean.abs() + 4.0 * summary.spread) * gain;
        let mut observed = Self { values, times, rounding };
        center(&mut observed.values);
        Ok(observed)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_constant(&self) -> bool {
        self.values.iter().all(|value| value.abs() <= self.rounding)
    }

    /// The centred change per step between neighbours, so that a line with gaps becomes a constant.
    pub fn difference(&mut self) {
        for t in 1..self.len() {
            let (now, before) = (self.times[t], self.times[t - 1]);
            self.values[t - 1] = (self.values[t] - self.values[t - 1]) / (now - before);
            self.times[t - 1] = 0.5 * (now + before);
        }
        self.values.pop();
        self.times.pop();
        self.rounding *= 2.0;
        center(&mut self.values);
    }

    /// Takes out the least-squares line.
    pub fn detrend(&mut self) {
        let middle = mean(&self.times);
        let times: Vec<f64> = self.times.iter().map(|t| t - middle).collect();
        let squares = dot(&times, &times).max(f64::MIN_POSITIVE);
        // The second pass takes out what the rounding of the first one's long sums left.
        for _ in 0..2 {
            let slope = dot(&times, &self.values) / squares;
            self.values.iter_mut().zip(&times).for_each(|(value, t)| *value -= slope * t);
            center(&mut self.values);
        }
    }
}

pub fn mean(values: &[f64]) -> f64 {
    let (eights, rest) = values.as_chunks::<8>();
    let lanes = eights.iter().fold([0.0; 8], |sums, eight| std::array::from_fn(|i| sums[i] + eight[i]));
    lanes.iter().chain(rest).sum::<f64>() / values.len().max(1) as f64
}

pub fn center(values: &mut [f64]) {
    let mean = mean(values);
    values.iter_mut().for_each(|value| *value -= mean);
}
