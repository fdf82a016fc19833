//! The search for the highest peak, within the parameters' bounds.
//!
//! Each bounded parameter turns back smoothly at its bound, so that a peak there is an ordinary one.
//! Away from 0 the coefficients are linear in their coordinates, which keeps the likelihood's ridges straight.

use super::Spec;
use super::information::information;
use super::law::Law;
use super::likelihood::Likelihood;
use crate::linalg::{self, Matrix};
use crate::optimize::{Minimum, Objective, Options, minimize};
use crate::{Error, Result};

/// The bounds of `nu`. At the upper one the errors are as good as normal.
const NU_RANGE: (f64, f64) = (2.05, 500.0);
/// The sums of the alphas and of the betas to start from.
const STARTS: [(f64, f64); 6] =
    [(0.08, 0.89), (0.2, 0.6), (0.01, 0.985), (0.3, 0.03), (0.001, 0.9985), (0.9, 0.3)];
/// A first peak is trusted if it beats a constant variance by this much, after allowing for heavy tails.
const CLEAR_GAIN: f64 = 40.0;

/// The size below which a coefficient is quadratic in its coordinate.
const KNEE: f64 = 0.002;
const FULL_SEARCH: Options = Options { tolerance: 1e-9, max_iterations: 500, max_step: 0.3 };
/// For the later starts, which need only show whether they lead higher.
const ROUGH_SEARCH: Options = Options { tolerance: 1e-3, max_iterations: 20, ..FULL_SEARCH };

/// A pilot search reads the first sixteenth of the rows, if there are enough of them to show a clear peak.
const PILOT_SHARE: usize = 16;
const SHORTEST_PILOT: usize = 4000;
const PILOT_SEARCH: Options = Options { max_iterations: 50, ..ROUGH_SEARCH };

/// The values that a parameter may take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Domain {
    Any,
    Positive,
    Nu,
}

impl Domain {
    pub fn of(spec: Spec) -> Vec<Self> {
        let runs = [
            (Self::Any, usize::from(spec.has_mean)),
            (Self::Positive, 1 + spec.alphas + spec.betas),
            (Self::Nu, usize::from(spec.student)),
        ];
        runs.into_iter().flat_map(|(domain, count)| std::iter::repeat_n(domain, count)).collect()
    }

    pub fn bounds(self) -> (f64, f64) {
        match self {
            Self::Any => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Positive => (0.0, f64::INFINITY),
            Self::Nu => NU_RANGE,
        }
    }

    /// The parameter at coordinate `x`, and its first and second derivatives.
    fn value(self, x: f64) -> [f64; 3] {
        match self {
            Self::Any => [x, 1.0, 0.0],
            Self::Positive => {
                let length = (x * x + KNEE * KNEE).sqrt();
                [x * x / (length + KNEE), x / length, KNEE * KNEE / length.powi(3)]
            }
            Self::Nu => {
                let width = 1.0 / NU_RANGE.0 - 1.0 / NU_RANGE.1;
                let (sin, cos) = x.sin_cos();
                let [share, slope, bend] =
                    [sin * sin, 2.0 * sin * cos, 2.0 - 4.0 * sin * sin].map(|part| part * width);
                let nu = 1.0 / (1.0 / NU_RANGE.1 + share);
                [nu, -nu * nu * slope, -nu * nu * bend]
            }
        }
    }

    fn coordinate(self, value: f64) -> f64 {
        match self {
            Self::Any => value,
            Self::Positive => (value * (value + 2.0 * KNEE)).sqrt(),
            Self::Nu => {
                ((1.0 / value - 1.0 / NU_RANGE.1) / (1.0 / NU_RANGE.0 - 1.0 / NU_RANGE.1)).sqrt().asin()
            }
        }
    }
}

/// The highest peak found. Its `x` holds the parameters.
pub fn highest_peak(likelihood: &mut Likelihood) -> Result<Minimum> {
    let spec = likelihood.spec;
    let mut search = Search::new(likelihood);
    for (index, start) in starts(spec).iter().enumerate() {
        let found = if index < spec.betas.max(1) {
            search.climb(&after_pilot(search.likelihood, start)?, FULL_SEARCH)?
        } else {
            search.climb(start, ROUGH_SEARCH)?
        };
        search.peaks.extend(found);
        if index + 1 == spec.betas.max(1) && search.is_clear()? {
            break;
        }
    }
    let peaks = std::mem::take(&mut search.peaks);
    let overflow = || Error::data("the conditional variance overflows from every start; check for outliers");
    let best = peaks.iter().min_by(|a, b| a.value.total_cmp(&b.value)).ok_or_else(overflow)?;
    if peaks[0].converged && peaks[0].value < best.value + 1e-7 {
        return Ok(peaks[0].clone());
    }
    search.climb(&best.x, FULL_SEARCH)?.ok_or_else(overflow)
}

/// A start near the peak of a long series' first rows, if they have a clear one. The long way there is then cheap.
fn after_pilot(likelihood: &Likelihood, start: &[f64]) -> Result<Vec<f64>> {
    let rows = likelihood.y.len() / PILOT_SHARE;
    // Several betas have a start each, to find different peaks, and a pilot would lead them all to one.
    if rows < SHORTEST_PILOT || likelihood.spec.betas > 1 {
        return Ok(start.to_vec());
    }
    let mut head = likelihood.head(rows);
    let mut pilot = Search::new(&mut head);
    pilot.peaks = Vec::from_iter(pilot.climb(start, PILOT_SEARCH)?);
    let peak = if pilot.is_clear()? { &pilot.peaks[0].x } else { start };
    // A search that began on a bound would stay there.
    Ok(peak.iter().zip(start).map(|(peak, start)| peak + 0.02 * (start - peak)).collect())
}

/// Starts whose unconditional variance is about 1. In each, one beta carries nearly all the betas' weight.
fn starts(spec: Spec) -> Vec<Vec<f64>> {
    let start = |(alpha, beta): (f64, f64), heavy: usize| {
        let light = 0.02 / spec.betas as f64;
        let mut params = Vec::from_iter(spec.has_mean.then_some(0.0));
        params.push(f64::max(1.0 - alpha - beta, 0.1 * alpha));
        params.extend(std::iter::repeat_n(alpha / spec.alphas as f64, spec.alphas));
        params.extend((0..spec.betas).map(|j| beta * if j == heavy { 0.98 + light } else { light }));
        params.extend(spec.student.then_some(8.0));
        params
    };
    if spec.betas == 0 {
        return [0.4, 0.05, 0.95].map(|alpha| start((alpha, 0.0), 0)).into();
    }
    STARTS.into_iter().flat_map(|sums| (0..spec.betas).map(move |heavy| start(sums, heavy))).collect()
}

struct Search<'a> {
    likelihood: &'a mut Likelihood,
    domains: Vec<Domain>,
    /// Where the searches so far ended.
    peaks: Vec<Minimum>,
}

impl<'a> Search<'a> {
    fn new(likelihood: &'a mut Likelihood) -> Self {
        Self { domains: Domain::of(likelihood.spec), likelihood, peaks: Vec::new() }
    }

    fn params(&self, x: &[f64]) -> Vec<f64> {
        self.domains.iter().zip(x).map(|(domain, &x)| domain.value(x)[0]).collect()
    }

    fn climb(&mut self, start: &[f64], options: Options) -> Result<Option<Minimum>> {
        let x: Vec<f64> =
            self.domains.iter().zip(start).map(|(domain, &value)| domain.coordinate(value)).collect();
        let found = minimize(self, &x, options)?;
        Ok(found.map(|found| Minimum { x: self.params(&found.x), ..found }))
    }

    /// Whether the data speak so clearly for the first peak that no other start is needed.
    fn is_clear(&self) -> Result<bool> {
        let Some(peak) = self.peaks.first().filter(|peak| peak.converged) else { return Ok(false) };
        let (likelihood, model) = (&*self.likelihood, self.likelihood.model(&peak.x));
        // The gain's noise grows with the variance of the scores by `log h`, which is 1/2 for normal errors.
        let (law, variances) = (Law::new(model.nu), model.variances(&likelihood.y)?);
        let observed = || likelihood.y.iter().zip(&variances).filter(|(y, _)| !y.is_nan());
        let ratios = observed().map(|(y, variance)| (y - model.mean).powi(2) / variance);
        let squares: f64 = ratios.map(|ratio| (law.weight(ratio) * ratio - 1.0).powi(2)).sum();
        let nobs = likelihood.nobs as f64;
        // To second order, the gain is the information times half the scatter of `log h`.
        let logs: Vec<f64> = variances.iter().step_by(variances.len() / 1024 + 1).map(|h| h.ln()).collect();
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        let scatter = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / logs.len() as f64;
        let gain = 0.5 * law.information()[1] * nobs * scatter;
        Ok(gain > CLEAR_GAIN * (0.5 * squares / nobs).max(1.0))
    }
}

impl Objective for Search<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        let value = self.likelihood.evaluate(&self.params(x), gradient)?;
        for ((slope, domain), &x) in gradient.iter_mut().zip(&self.domains).zip(x) {
            *slope *= domain.value(x)[1];
        }
        Ok(value)
    }

    fn inverse_curvature(&mut self, x: &[f64]) -> Result<Option<Matrix>> {
        let (params, mut gradient) = (self.params(x), vec![0.0; x.len()]);
        self.likelihood.evaluate(&params, &mut gradient)?;
        let maps: Vec<[f64; 3]> = self.domains.iter().zip(x).map(|(domain, &x)| domain.value(x)).collect();
        let information = information(self.likelihood, &params)?;
        let mut curvature =
            Matrix::from_fn(x.len(), x.len(), |i, j| maps[i][1] * information[(i, j)] * maps[j][1]);
        for i in 0..x.len() {
            // On a bound the map is flat, and its bend is all the curvature that there is.
            curvature[(i, i)] += (gradient[i] * maps[i][2]).max(0.0) + 1e-9 * curvature[(i, i)] + 1e-9;
        }
        Ok(linalg::cholesky(curvature).map(|root| root.factor_inverse()))
    }

    fn should_abandon(&mut self, x: &[f64], value: f64) -> bool {
        let params = self.params(x);
        let is_near = |peak: &Minimum| {
            let close = |(a, b): (&f64, &f64)| (a - b).abs() < 0.02 * b.abs().max(0.1);
            peak.converged
                && (0.0..0.05).contains(&(value - peak.value))
                && params.iter().zip(&peak.x).all(close)
        };
        self.peaks.iter().any(is_near)
    }
}
