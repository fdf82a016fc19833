//! The search for the highest peak.

use super::information::{inverse_information, separation};
use super::parameters::Parameters;
use super::search::{Effort, climb, pulled_inside};
use super::{Peak, Problem, region, start};
use crate::linalg::vector::{add_scaled, dot};
use crate::{Error, Result, exec, linalg, random};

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

pub fn highest_peak(problem: &Problem, first: Peak) -> Result<Peak> {
    if problem.form.degrees().1 == 0 || is_sharp(problem, &first)? {
        return Ok(first);
    }
    let mut best = first;
    for round in 0..3 {
        let starts = scattered(problem, &best.point, round)?;
        let peaks =
            exec::map(starts.iter(), 500 * problem.flops(), |start| climb(problem, start, Effort::ROUGH))?;
        for peak in peaks.into_iter().flatten() {
            if peak.loglik > best.loglik + 1e-3 {
                best = peak;
            }
        }
    }
    Ok(climb(problem, &best.point, Effort::FULL)?.unwrap_or(best))
}

fn is_sharp(problem: &Problem, peak: &Peak) -> Result<bool> {
    let radius = region::radius(&Parameters::at(problem, &peak.point).factors[1])?;
    Ok(peak.converged
        && separation(problem, &peak.point)? > 80.0
        && (1.0 - radius) * problem.n() as f64 > 30.0)
}

fn scattered(problem: &Problem, point: &[f64], round: usize) -> Result<Vec<Vec<f64>>> {
    let Some(cov) = inverse_information(problem, point) else { return Ok(Vec::new()) };
    let form = &problem.form;
    let lags: Vec<usize> = (0..problem.cells.len())
        .filter(|&at| (form.lead_columns().start..form.terms()).contains(&problem.cells[at].1))
        .collect();
    let (variances, axes) = linalg::symmetric_eigen(&cov.select(&lags, &lags))?;
    let axes = axes.t().to_matrix();
    let own: Vec<f64> = lags.iter().map(|&at| point[at]).collect();
    let mut stream = random::stream(0, round);
    (0..8)
        .map(|_| {
            let mut step = vec![0.0; lags.len()];
            for (j, z) in random::normals(&mut stream, lags.len()).into_iter().enumerate() {
                add_scaled(
                    &mut step,
                    3.0 * z * variances[j].max(0.0).sqrt() * dot(axes.row(j), &own).signum(),
                    axes.row(j),
                );
            }
            let mut start = point.to_vec();
            lags.iter().zip(step).for_each(|(&at, step)| start[at] += step);
            pulled_inside(problem, &start, 0.97)
        })
        .collect()
}
