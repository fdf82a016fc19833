//! The search for the highest peak.
//!
//! Rival peaks arise where AR and MA factors nearly cancel: the likelihood then has a ridge, with bumps
//! near the unit circle. The nearer the first peak is to that, the more rounds of further starts follow.
//! They run on a [`canonical`] problem, so the columns' units, signs and order do not choose the peak.

use super::form::Factor;
use super::information::cancelling_pvalue;
use super::scatter::{Scatter, is_trending, smaller_fit};
use super::search::{Effort, climb, first_peak};
use super::{Peak, Problem, canonical};
use crate::Result;
use crate::exec::{self, Progress};

/// The starts in one round.
const ROUND: usize = 8;
/// The further starts, times the Kalman filter's multiplications for one likelihood, stay below this.
const BUDGET: usize = 6_000_000;
/// Most of the gain comes in this many rounds for each lag after the first.
const EARLY_ROUNDS: usize = 3;
/// Past those and this smaller budget, a round must follow one that raised the record by so much.
const LATE_BUDGET: usize = 1_400_000;
const LATE_GAIN: f64 = 0.5;
/// Two climbs that end within this log-likelihood of each other have found the same peak.
const SAME_PEAK: f64 = 0.01;
/// Each round of starts near a peak lowers its claim on the next by this much log-likelihood.
const FATIGUE: f64 = 2.0;
/// The climbs disagree while a second peak is this near the highest, and fewer than so many have reached that.
const RIVAL_GAP: f64 = 5.0;
const QUORUM: usize = 3;
/// The least patience while they do.
const RIVAL_PATIENCE: usize = 4;
/// A climb that ran out of steps may yet pass the leader. So many of the highest such go on, with this effort.
const HEATS: [(usize, Effort); 2] = [(8, Effort::ROUGH), (2, Effort::FULL)];

/// The maximum-likelihood point.
pub fn maximize(problem: &Problem) -> Result<Peak> {
    let first = first_peak(problem, Effort::DIRECT)?;
    if first.converged && problem.unsettled_cost() > BUDGET || patience(problem, &first)? == 0 {
        return Ok(first);
    }
    canonical::search(problem, |problem| highest_peak(problem, first_peak(problem, Effort::FULL)?))
}

/// The highest of `first` and the peaks that further starts lead to.
pub fn highest_peak(problem: &Problem, first: Peak) -> Result<Peak> {
    if let Some(rotation) = problem.rotation()? {
        return Ok(rotation.restore_peak(highest_peak(&rotation.problem, rotation.rotate_peak(first))?));
    }
    let patience = patience(problem, &first)?;
    let starts = (2 * patience.max(RIVAL_PATIENCE) * ROUND).min(BUDGET / problem.unsettled_cost());
    if patience == 0 || starts == 0 {
        return Ok(first);
    }
    let progress = Progress::start(starts + HEATS.len() + 1);
    let mut peaks = scout(problem, &first, (starts, patience), &progress)?;
    for (count, effort) in HEATS {
        let unfinished = peaks.iter_mut().filter(|peak| !peak.converged).take(count).collect::<Vec<_>>();
        exec::for_each(unfinished.into_iter(), 100 * count * problem.flops(), |peak| {
            climb_on(problem, peak, effort)
        })?;
        rank(&mut peaks);
        progress.advance(1);
    }
    let mut highest = peaks.swap_remove(0);
    if first.converged && highest.loglik <= first.loglik + 1e-6 {
        return Ok(first);
    }
    let effort = if highest.converged { Effort::FULL } else { Effort::CREEP };
    climb_on(problem, &mut highest, effort)?;
    Ok(highest)
}

/// The distinct ends of short climbs from up to so many starts, and `first`, from the highest down.
fn scout(
    problem: &Problem,
    first: &Peak,
    (starts, patience): (usize, usize),
    progress: &Progress,
) -> Result<Vec<Peak>> {
    let (smaller, mut heights, mut idle) = (smaller_fit(problem)?, vec![first.loglik], 0);
    // Each peak with the number of rounds that it has had.
    let mut peaks = vec![(first.clone(), 0.0)];
    for numbers in exec::chunks(0..starts, ROUND) {
        let claim = |(peak, rounds): &(Peak, f64)| peak.loglik - FATIGUE * rounds;
        let (record, is_late) = (peaks[0].0.loglik, numbers.end >= early_starts(problem));
        let centre =
            peaks.iter_mut().max_by(|a, b| claim(a).total_cmp(&claim(b))).expect("there is a first peak");
        centre.1 += 1.0;
        let scatter = Scatter::near(problem, &centre.0.point, smaller.as_ref())?;
        let found = exec::map(numbers, 100 * ROUND * problem.flops(), |number| {
            climb(problem, &scatter.start(number)?, Effort::SCOUT).inspect(|_| progress.advance(1))
        })?;
        for peak in found.into_iter().flatten() {
            heights.push(peak.loglik);
            if peaks.iter().all(|(known, _)| (known.loglik - peak.loglik).abs() > SAME_PEAK) {
                peaks.push((peak, 0.0));
            }
        }
        peaks.sort_by(|a, b| b.0.loglik.total_cmp(&a.0.loglik));
        let highest = peaks[0].0.loglik;
        let has_rival = peaks.get(1).is_some_and(|(second, _)| second.loglik > highest - RIVAL_GAP);
        let votes = heights.iter().filter(|&&height| height >= highest - SAME_PEAK).count();
        idle = if highest > record { 0 } else { idle + 1 };
        let least_patience = if has_rival && votes < QUORUM { RIVAL_PATIENCE } else { 0 };
        if idle >= patience.max(least_patience) || is_late && highest < record + LATE_GAIN {
            break;
        }
    }
    Ok(peaks.into_iter().map(|(peak, _)| peak).collect())
}

fn early_starts(problem: &Problem) -> usize {
    let (ar_degree, ma_degree) = problem.form.degrees();
    let lags = (ar_degree + ma_degree).saturating_sub(1).max(1);
    (EARLY_ROUNDS * ROUND * lags).max(LATE_BUDGET / problem.unsettled_cost())
}

/// Takes a climb further, unless it ends lower: with huge terms, the way back to an invertible model can lose much.
fn climb_on(problem: &Problem, peak: &mut Peak, effort: Effort) -> Result<()> {
    match climb(problem, &peak.point, effort)? {
        Some(further) if further.loglik > peak.loglik - SAME_PEAK => *peak = further,
        _ => peak.converged = false,
    }
    Ok(())
}

/// Puts the highest first, and drops repeats.
fn rank(peaks: &mut Vec<Peak>) {
    peaks.sort_by(|a, b| b.loglik.total_cmp(&a.loglik));
    peaks.dedup_by(|lower, higher| higher.loglik - lower.loglik <= SAME_PEAK);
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
