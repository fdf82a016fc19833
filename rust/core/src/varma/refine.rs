//! Backward elimination: drop the weakest terms and fit again, until every t-value passes a threshold.
//!
//! Between fits the likelihood counts as quadratic, so dropping a term moves the others by regression on it.

use super::canonical::Canonical;
use super::peaks::highest_peak;
use super::search::{Effort, climb, first_peak, pulled_inside};
use super::{Peak, Problem, Uncertainty};
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::vector::add_scaled;

/// The smaller problem and its maximum. The constant always stays.
pub fn refine(problem: Problem, point: &[f64], threshold: f64) -> Result<(Problem, Peak)> {
    let mut canonical = Canonical::of(&problem)?;
    let (refined, peak) = eliminate(canonical.problem.clone(), &canonical.place(point), threshold)?;
    let mut smaller = problem.clone();
    smaller.restrict(&canonical.narrow_to(refined));
    canonical
        .restore(&smaller, &peak)?
        .map_or_else(|| eliminate(problem, point, threshold), |peak| Ok((smaller, peak)))
}

fn eliminate(mut problem: Problem, point: &[f64], threshold: f64) -> Result<(Problem, Peak)> {
    let mut peak = refit(&problem, &[point.to_vec()])?;
    loop {
        let cov = Uncertainty::at(&problem, &peak.point)?.axes.t().gram();
        let (dropped, moved) = weakest_terms(&problem, &peak.point, cov, threshold);
        if dropped.is_empty() {
            let highest = highest_peak(&problem, peak.clone())?;
            if highest.loglik < peak.loglik + 1e-3 {
                return Ok((problem, peak));
            }
            peak = highest;
            continue;
        }
        let kept = (0..moved.len()).filter(|at| !dropped.contains(at));
        problem.restrict(&dropped);
        // The quadratic step may leave the model's domain, which the plain zeros do less often.
        let shortened = |point: &[f64]| {
            pulled_inside(&problem, &kept.clone().map(|at| point[at]).collect::<Vec<_>>(), 0.995)
        };
        peak = refit(&problem, &[shortened(&moved)?, shortened(&peak.point)?])?;
    }
}

/// The peak above the first start that has a likelihood.
fn refit(problem: &Problem, starts: &[Vec<f64>]) -> Result<Peak> {
    let found = starts.iter().find_map(|start| climb(problem, start, Effort::FULL).transpose());
    found.unwrap_or_else(|| first_peak(problem, Effort::FULL))
}

/// Up to a third of the terms that fall short, weakest first, and the point without them.
fn weakest_terms(
    problem: &Problem,
    point: &[f64],
    mut cov: Matrix,
    threshold: f64,
) -> (Vec<usize>, Vec<f64>) {
    let (mut point, mut dropped) = (point.to_vec(), Vec::new());
    let droppable = |at: &usize| (1..problem.form.terms()).contains(&problem.cells[*at].1);
    let mut candidates: Vec<usize> = (0..problem.cells.len()).filter(droppable).collect();
    let strength = |point: &[f64], cov: &Matrix, at: usize| point[at].abs() / cov[(at, at)].sqrt();
    let weak = candidates.iter().filter(|&&at| strength(&point, &cov, at) < threshold).count();
    for _ in 0..weak.div_ceil(3) {
        let strengths = candidates.iter().map(|&at| (strength(&point, &cov, at), at));
        let Some((_, weakest)) =
            strengths.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|least| least.0 < threshold)
        else {
            break;
        };
        let (column, value) = (cov.row(weakest).to_vec(), point[weakest]);
        add_scaled(&mut point, -value / column[weakest], &column);
        (0..point.len()).for_each(|at| add_scaled(cov.row_mut(at), -column[at] / column[weakest], &column));
        candidates.retain(|&at| at != weakest);
        dropped.push(weakest);
    }
    (dropped, point)
}
