//! The search for the highest peak.
//!
//! Rival peaks arise where AR and MA factors nearly cancel: the likelihood then has a ridge, with bumps
//! near the unit circle. The nearer the first peak is to that, the more rounds of further starts follow.
//! Starts are laid out along eigenvectors, so they do not depend on the order or the units of the columns.

use super::form::Factor;
use super::information::{cancelling_pvalue, inverse_information};
use super::parameters::Parameters;
use super::search::{Effort, climb, pulled_inside};
use super::{Peak, Problem, start};
use crate::exec::{self, Progress};
use crate::linalg::{self, Matrix};
use crate::random::{self, Stream};
use crate::{Error, Result};

/// The starts in one round.
const ROUND: usize = 8;
/// The further starts, times the Kalman filter's multiplications for one likelihood, stay below this.
const BUDGET: usize = 6_000_000;
/// Most of the gain comes in this many rounds for each lag after the first. Later ones have a smaller budget.
const EARLY_ROUNDS: usize = 3;
const LATE_BUDGET: usize = 1_400_000;
/// Two climbs that end within this log-likelihood of each other have found the same peak.
const SAME_PEAK: f64 = 0.01;
/// Each round of starts near a peak lowers its claim on the next by this much log-likelihood.
const FATIGUE: f64 = 2.0;
/// A start's roots keep this far from the unit circle.
const START_RADIUS: f64 = 0.96;

/// The maximum-likelihood point.
pub fn maximize(problem: &Problem) -> Result<Peak> {
    highest_peak(problem, first_peak(problem, Effort::FULL)?)
}

/// The peak above the best start that has a likelihood.
pub fn first_peak(problem: &Problem, effort: Effort) -> Result<Peak> {
    for with_ma in [true, false] {
        if let Some(start) = start::least_squares(problem, with_ma)?
            && let Some(peak) = climb(problem, &start, effort)?
        {
            return Ok(peak);
        }
    }
    climb(problem, &Parameters::new(problem).point(), effort)?
        .ok_or_else(|| Error::data("the data has no likelihood under this model; lower the orders"))
}

/// The highest of `first` and the peaks that further starts lead to.
pub fn highest_peak(problem: &Problem, first: Peak) -> Result<Peak> {
    if let Some(rotation) = problem.rotation()? {
        return Ok(rotation.restore_peak(highest_peak(&rotation.problem, rotation.rotate_peak(first))?));
    }
    let patience = patience(problem, &first)?;
    let starts = (2 * patience * ROUND).min(affordable_starts(problem));
    let (progress, mut idle) = (Progress::start(starts + 1), 0);
    // Each peak with the number of rounds that it has had, highest first.
    let mut peaks = vec![(first.clone(), 0.0)];
    for numbers in exec::chunks(0..starts, ROUND) {
        let claim = |(peak, rounds): &(Peak, f64)| peak.loglik - FATIGUE * rounds;
        let centre =
            peaks.iter_mut().max_by(|a, b| claim(a).total_cmp(&claim(b))).expect("there is a first peak");
        centre.1 += 1.0;
        let (scatter, record) = (Scatter::near(problem, &centre.0.point)?, peaks[0].0.loglik);
        let found = exec::map(numbers, 100 * ROUND * problem.flops(), |number| {
            climb(problem, &scatter.start(number)?, Effort::SCOUT).inspect(|_| progress.advance(1))
        })?;
        for peak in found.into_iter().flatten() {
            if peaks.iter().all(|(known, _)| (known.loglik - peak.loglik).abs() > SAME_PEAK) {
                peaks.push((peak, 0.0));
            }
        }
        peaks.sort_by(|a, b| b.0.loglik.total_cmp(&a.0.loglik));
        idle = if peaks[0].0.loglik > record { 0 } else { idle + 1 };
        if idle == patience {
            break;
        }
    }
    if peaks.len() == 1 {
        return Ok(first);
    }
    // A rough climb that ran out of steps may yet pass the leader.
    let leaders = peaks.iter().take(3).map(|(peak, _)| peak).enumerate();
    let contenders: Vec<_> = leaders.filter(|(rank, peak)| *rank == 0 || !peak.converged).collect();
    let finished = exec::map(contenders.into_iter(), 100 * problem.flops(), |(_, peak)| {
        climb(problem, &peak.point, Effort::FULL)
    })?;
    let higher = |best: Peak, peak: Peak| if peak.loglik > best.loglik + 1e-6 { peak } else { best };
    Ok(finished.into_iter().flatten().fold(first, higher))
}

fn affordable_starts(problem: &Problem) -> usize {
    let (cost, (ar_degree, ma_degree)) = (problem.unsettled_cost(), problem.form.degrees());
    let early = EARLY_ROUNDS * ROUND * (ar_degree + ma_degree).saturating_sub(1).max(1);
    (BUDGET / cost).min(early).max(LATE_BUDGET / cost)
}

/// How many rounds in a row must find nothing higher.
fn patience(problem: &Problem, peak: &Peak) -> Result<usize> {
    let by_cancelling = match cancelling_pvalue(problem, &peak.point)? {
        1e-2.. => 8,
        1e-5.. => 3,
        1e-8.. => 1,
        _ => 0,
    };
    // The likelihood is level across the MA unit circle, so there may be a second peak on it.
    let in_doubt = !peak.converged || problem.clearance(&peak.point, Factor::MA_SIDE)? < 15.0;
    let trending = is_trending(problem, &peak.point)?;
    Ok(by_cancelling.max(usize::from(in_doubt)).max(2 * usize::from(trending)))
}

/// A stationary model can mimic a trend in several ways, each with AR roots next to the unit circle.
fn is_trending(problem: &Problem, point: &[f64]) -> Result<bool> {
    Ok(!problem.form.conditional && problem.clearance(point, Factor::AR_SIDE)? < 1.0)
}

/// The starts near one peak.
struct Scatter<'a> {
    problem: &'a Problem,
    centre: Vec<f64>,
    /// Where the lags' coefficients lie in a point.
    lags: Vec<usize>,
    /// The principal axes of those coefficients' errors, and of the noise.
    error_axes: Matrix,
    noise_axes: Matrix,
    trending: bool,
}

impl<'a> Scatter<'a> {
    fn near(problem: &'a Problem, centre: &[f64]) -> Result<Self> {
        let lags = problem.lag_places();
        let cov = inverse_information(problem, centre).unwrap_or_else(|| Matrix::identity(centre.len()));
        let error_axes = principal_axes(&cov.select(&lags, &lags))?;
        let noise_axes = principal_axes(&Parameters::at(problem, centre).model.noise_cov)?;
        Ok(Self {
            problem,
            centre: centre.to_vec(),
            lags,
            error_axes,
            noise_axes,
            trending: is_trending(problem, centre)?,
        })
    }

    fn start(&self, number: usize) -> Result<Vec<f64>> {
        let mut stream = random::stream(0, number);
        let start = match number % 4 {
            0 => self.displaced(&mut stream, 6.0),
            1 | 2 if self.trending && self.problem.form.orders[0] > 0 => self.slow_cycle(&mut stream),
            2 => self.displaced(&mut stream, 4.0),
            _ => self.common_factor(&mut stream)?,
        };
        pulled_inside(self.problem, &start, START_RADIUS)
    }

    /// The peak, moved by about so many standard errors along each axis.
    fn displaced(&self, stream: &mut Stream, spread: f64) -> Vec<f64> {
        let (mut start, step) =
            (self.centre.clone(), self.error_axes.times_vector(&random::normals(stream, self.lags.len())));
        self.lags.iter().zip(step).for_each(|(&at, step)| start[at] += spread * step);
        start
    }

    /// White noise, written with the same random factor on both sides. It has a root near the unit circle.
    fn common_factor(&self, stream: &mut Stream) -> Result<Vec<f64>> {
        let (form, k, mut parameters) = (&self.problem.form, self.problem.form.k, self.blank());
        for pair in Factor::ALL.chunks(2) {
            let term = self.in_noise_axes(&Matrix::from_vec(k, k, random::normals(stream, k * k)));
            let radius = linalg::eigenvalues(term.clone())?[0].norm();
            let mut terms = term.scaled(START_RADIUS / radius).into_vec();
            for &factor in pair.iter().filter(|&&factor| form.orders[factor as usize] > 0) {
                terms.resize(form.orders[factor as usize] * k * k, 0.0);
                parameters.replace(factor, &terms);
            }
        }
        Ok(parameters.point())
    }

    /// Nearly a random walk, which turns slowly in a random direction about the sample's mean.
    fn slow_cycle(&self, stream: &mut Stream) -> Vec<f64> {
        let (form, k, mut parameters) = (&self.problem.form, self.problem.form.k, self.blank());
        let turn = random::normals(stream, k * k);
        let term =
            Matrix::from_fn(k, k, |i, j| 0.02 * (turn[i * k + j] - turn[j * k + i]) - f64::from(i == j));
        let mut terms = self.in_noise_axes(&term).into_vec();
        terms.resize(form.orders[0] * k * k, 0.0);
        parameters.replace(Factor::Ar, &terms);
        (0..k).for_each(|i| parameters.table[(i, 0)] = 0.0);
        parameters.point()
    }

    /// The peak with no AR or MA terms.
    fn blank(&self) -> Parameters<'a> {
        let mut point = self.centre.clone();
        self.lags.iter().for_each(|&at| point[at] = 0.0);
        Parameters::at(self.problem, &point)
    }

    /// `axes term axes^-1`: what a term on uncorrelated noise is in the series' own coordinates.
    fn in_noise_axes(&self, term: &Matrix) -> Matrix {
        let product = self.noise_axes.times(term).t().to_matrix();
        linalg::solve(&self.noise_axes.t().to_matrix(), product)
            .map_or_else(|| term.clone(), |found| found.t().to_matrix())
    }
}

/// The eigenvectors as columns, each one standard deviation long, with a sign that ignores the rows' order.
fn principal_axes(cov: &Matrix) -> Result<Matrix> {
    let (variances, vectors) = linalg::symmetric_eigen(cov)?;
    let skew = |j: usize| (0..cov.rows()).map(|i| vectors[(i, j)].powi(3)).sum::<f64>();
    let lengths: Vec<f64> = (0..cov.rows()).map(|j| variances[j].max(0.0).sqrt().copysign(skew(j))).collect();
    Ok(Matrix::from_fn(cov.rows(), cov.rows(), |i, j| vectors[(i, j)] * lengths[j]))
}
