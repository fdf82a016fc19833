//! The climb along the ridge that MA roots near the unit circle give the likelihood.
//!
//! The data fix such a root to about `1 / n`, and where an AR root nearly cancels it they say little about
//! its direction. In the coefficients that ridge is narrow and curved, and takes thousands of steps. In a
//! [`Chart`] it is nearly straight, so the climb goes in short *legs*, each with a chart of its own.
//!
//! A ridge may run through infinite coefficients and come back from the other side. The likelihood loses
//! its digits near there, so the climb keeps away, and steps across.

mod chart;
mod realization;

use super::search::{Search, pulled_inside};
use super::{Factor, Problem};
use crate::Result;
use crate::linalg::Matrix;
use crate::optimize::{Minimum, Objective, Options, minimize};
use chart::Chart;

/// A leg ends this far from its chart's origin, and tries no point twice as far.
const LEG: f64 = 0.5;
/// A climb whose [strain](chart::Site::strain) rises past this steps across, up to so many times.
const BRINK: f64 = 30.0;
const CROSSINGS: usize = 10;
/// The step across may push a root past the unit circle.
const LANDING_RADIUS: f64 = 0.999;
/// Past this strain, rounding errors move the log-likelihood by more than about 0.001.
const WALL: f64 = 150.0;

/// Whether the form has charts, and one costs no more than a few likelihoods on the unit circle.
pub fn suits(problem: &Problem) -> bool {
    let states = problem.form.k * problem.form.orders[Factor::Ma as usize];
    let cost = (problem.size() + states * states).saturating_mul(problem.size().pow(2));
    states > 0 && cost / 100 <= problem.unsettled_cost().max(10_000) && Chart::places(problem).is_some()
}

/// Climbs on from `start`, which has used some of the iterations.
pub fn follow(search: &mut Search, start: Minimum, options: Options) -> Result<Minimum> {
    // A stage that needs more steps is creeping towards a limit that it will not reach.
    let stage = |from: &Minimum| options.max_iterations.min(from.iterations + 200 + 3 * from.x.len());
    let in_charts = Options { max_iterations: stage(&start), max_step: f64::INFINITY, ..options };
    let mut best = run_legs(search, start, in_charts, CROSSINGS)?;
    if !best.converged {
        // The peak may lie short of the singularity after all.
        best = run_legs(search, best, in_charts, 0)?;
    }
    if best.converged || best.iterations >= options.max_iterations {
        return Ok(best);
    }
    // The coefficients themselves reach past the wall, and suit a ridge that AR roots make.
    let options = Options { max_iterations: stage(&best) - best.iterations, ..options };
    Ok(minimize(search, &best.x, options)?.unwrap_or(best))
}

/// The highest end of any leg. The legs stop at a point with no chart or no likelihood.
fn run_legs(
    search: &mut Search,
    mut best: Minimum,
    options: Options,
    mut crossings: usize,
) -> Result<Minimum> {
    let (mut point, mut iterations) = (best.x.clone(), best.iterations);
    while iterations < options.max_iterations {
        search.fold(&mut point)?;
        let Some(chart) = Chart::about(search.problem, &point)? else { break };
        let brink = if crossings > 0 { BRINK.max(1.3 * chart.first_strain) } else { f64::INFINITY };
        let mut leg = Leg { search, chart: &chart, brink, end: End::Last };
        let options = Options { max_iterations: options.max_iterations - iterations, ..options };
        let Some(found) = minimize(&mut leg, &chart.origin, options)? else { break };
        let Some(site) = chart.site(&found.x) else { break };
        (point, iterations) = (site.point, iterations + found.iterations.max(1));
        if found.value < best.value + 1e-6 {
            best = Minimum { x: point.clone(), ..found };
        }
        match leg.end {
            End::Last => break,
            End::Far => (),
            End::Brink => {
                crossings -= 1;
                if let Some(beyond) = chart.across(&found.x) {
                    point = pulled_inside(search.problem, &beyond, LANDING_RADIUS)?;
                }
            }
        }
    }
    Ok(Minimum { iterations, ..best })
}

/// Why a leg ended.
enum End {
    /// The climb is over.
    Last,
    /// It needs a new chart.
    Far,
    /// It is about to run through infinite coefficients.
    Brink,
}

struct Leg<'a, 'p> {
    search: &'a mut Search<'p>,
    chart: &'a Chart<'p>,
    /// The strain at which it ends.
    brink: f64,
    end: End,
}

impl Objective for Leg<'_, '_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<Option<f64>> {
        let site = (self.chart.distance(x) <= 2.0 * LEG).then(|| self.chart.site(x)).flatten();
        let Some(site) = site.filter(|site| site.strain() <= WALL) else { return Ok(None) };
        let value = self.search.evaluate(&site.point, gradient)?;
        self.chart.pull_back(&site, gradient);
        Ok(value)
    }

    fn inverse_curvature(&mut self, x: &[f64]) -> Result<Option<Matrix>> {
        Ok(self.chart.site(x).and_then(|site| self.chart.inverse_information(&site)))
    }

    fn should_abandon(&mut self, x: &[f64], _value: f64) -> bool {
        let Some(mut site) = self.chart.site(x).filter(|site| !self.search.has_strayed(&site.point)) else {
            return true;
        };
        if site.strain() > self.brink {
            self.end = End::Brink;
        } else if self.chart.distance(x) > LEG || self.search.fold(&mut site.point).unwrap_or(true) {
            self.end = End::Far;
        }
        !matches!(self.end, End::Last)
    }
}
