//! Artificial samples from a VAR, rebuilt from its own errors drawn with replacement.
//!
//! Every unbroken run of rows restarts from its own first observations, so gaps and trials stay as they are.

use std::ops::Range;

use rand::RngExt;

use super::residuals::forcing;
use super::{Layout, Sample, residuals};
use crate::linalg::Matrix;
use crate::moments::summarize;
use crate::process::Lags;
use crate::random::{self, Stream};
use crate::rows::{Rows, transpose};
use crate::{Error, Result};

/// A resample of a tiny sample may repeat too few rows to be fitted. It is then drawn again.
const ATTEMPTS: usize = 50;

pub struct Resampler<'a> {
    layout: &'a Layout,
    sample: Sample<'a>,
    runs: Vec<Range<usize>>,
    ar: Lags,
    /// The observed `y`, with each row that has an error replaced by its forcing term.
    skeleton: Vec<f64>,
    /// Centred, and scaled up to the unbiased noise covariance.
    errors: Vec<f64>,
}

impl<'a> Resampler<'a> {
    /// `slopes` counts each equation's estimated coefficients, the constant aside.
    pub fn new(
        layout: &'a Layout,
        sample: &Sample<'a>,
        slopes: &[usize],
        coefficients: &Matrix,
    ) -> Result<Self> {
        let (design, k) = (layout.design(sample)?, layout.k);
        let mut errors = vec![0.0; sample.y.values().len()];
        residuals(layout, sample, coefficients, &mut errors)?;
        errors.retain(|error| !error.is_nan());
        let (summaries, nobs) = (summarize(Rows::new(&errors, k))?, (errors.len() / k) as f64);
        for (i, summary) in summaries.iter().enumerate() {
            let inflation = (nobs / (nobs - (slopes[i] + usize::from(layout.has_constant)) as f64)).sqrt();
            errors[i..].iter_mut().step_by(k).for_each(|error| *error = (*error - summary.mean) * inflation);
        }
        let (runs, mut skeleton) = (design.runs(), sample.y.values().to_vec());
        for run in &runs {
            forcing(
                &design,
                coefficients,
                layout.lags,
                run.clone(),
                &mut skeleton[run.start * k..run.end * k],
            );
        }
        Ok(Self { layout, sample: *sample, runs, ar: layout.ar(coefficients), skeleton, errors })
    }

    /// How many draws to ask of [`Self::map`] at once.
    pub fn together(&self) -> usize {
        if self.skeleton.len() <= 1 << 18 { 8 } else { 1 }
    }

    /// The rough cost of drawing and refitting one sample.
    pub fn flops(&self) -> usize {
        200_000 + 6 * self.skeleton.len() * (self.layout.regressors() + 20)
    }

    /// The statistics of the draws with these numbers, end to end.
    pub fn map(
        &self,
        numbers: Range<usize>,
        seed: u64,
        statistic: impl Fn(&Sample) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let of = |y: &[f64]| statistic(&Sample { y: Rows::new(y, self.layout.k), ..self.sample });
        let mut streams: Vec<Stream> = numbers.map(|number| random::stream(seed, number)).collect();
        let (samples, mut all) = (self.draw(&mut streams)?, Vec::new());
        for (y, stream) in samples.chunks(self.skeleton.len()).zip(streams.chunks_mut(1)) {
            let mut values = of(y);
            for _ in 0..ATTEMPTS {
                if matches!(values, Ok(_) | Err(Error::Cancelled | Error::Argument(_))) {
                    break;
                }
                values = of(&self.draw(stream)?);
            }
            all.extend(values?);
        }
        Ok(all)
    }

    /// One sample per stream, end to end. They advance together, as the columns of one recursion.
    fn draw(&self, streams: &mut [Stream]) -> Result<Vec<f64>> {
        let (k, lags, width) = (self.layout.k, self.layout.lags, streams.len());
        let errors = Rows::new(&self.errors, k);
        let mut blocks = vec![0.0; self.skeleton.len() * width];
        blocks.chunks_exact_mut(width).zip(&self.skeleton).for_each(|(lanes, &value)| lanes.fill(value));
        for run in &self.runs {
            for block in blocks[run.start * k * width..run.end * k * width].chunks_exact_mut(k * width) {
                for (lane, stream) in streams.iter_mut().enumerate() {
                    let error = errors.row(stream.random_range(0..errors.n()));
                    error.iter().enumerate().for_each(|(i, error)| block[i * width + lane] += error);
                }
            }
            self.ar.recurse(&mut blocks[(run.start - lags) * k * width..run.end * k * width], width, lags)?;
        }
        if width == 1 {
            return Ok(blocks);
        }
        let (size, mut samples) = (self.skeleton.len(), vec![0.0; blocks.len()]);
        transpose(&blocks, width, (size, width), &mut samples, size);
        Ok(samples)
    }
}
