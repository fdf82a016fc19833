//! From a specification and data to estimates.

use super::boxcox::best_power;
use super::objective::{Climber, Peak};
use super::peaks::{COARSE, highest_peak};
use super::problem::{check_regressors, require_observed};
use super::start::guess;
use super::{Arima, BoxCox, Data, Method, Problem, Spec, Transform};
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    pub model: Arima,
    /// Of the transformed series. Infinite where the model reproduces the series.
    pub loglik: f64,
    pub nobs: usize,
    pub converged: bool,
}

/// The maximum-likelihood fit.
pub fn fit(data: Data, spec: &Spec) -> Result<Fit> {
    spec.order.check(spec.constant)?;
    let boxcox = resolve_transform(data, spec)?;
    let problem = checked_problem(data, spec, boxcox)?;
    let peak = highest_peak(&problem, spec)?.ok_or_else(|| {
        Error::argument(
            "no stationary model has the fixed coefficients; change them, or difference the series instead",
        )
    })?;
    conclude(&problem, spec.clone(), boxcox, &peak)
}

fn checked_problem(data: Data, spec: &Spec, boxcox: Option<BoxCox>) -> Result<Problem> {
    let order = &spec.order;
    let held = if spec.method == Method::Conditional { order.reach(order.ar) } else { 0 };
    let start_up = order.reach(order.differences) + held;
    // Besides a row for each parameter, the longest lag needs a pair of rows that far apart.
    let free = order.coefficients() + usize::from(spec.constant) + data.regressors() - spec.fixed.len();
    let longest = order.factors().map(|factor| factor.positions.len() * factor.spacing).into_iter().max();
    let needed = (free + 2).max((longest.unwrap_or(0) + 1).saturating_sub(held));
    check_regressors(data)?;
    require_observed(data, needed, start_up)?;
    let problem = Problem::new(data, spec, boxcox)?;
    if problem.is_exact {
        return Err(Error::data(
            "the series is constant once it is differenced and its trend and regressors are taken out, so \
             there is no noise to model; auto_arima continues such a series",
        ));
    }
    Ok(problem)
}

pub(super) fn conclude(problem: &Problem, spec: Spec, boxcox: Option<BoxCox>, peak: &Peak) -> Result<Fit> {
    let params = [peak.coefficients.clone(), problem.coefficients(&peak.evaluation.coefficients())].concat();
    let sigma2 = peak.evaluation.scale * problem.unit() * problem.unit();
    if !(1e-300..1e300).contains(&sigma2) || params.iter().any(|value| !value.is_finite()) {
        return Err(Error::data(format!(
            "the series varies by about {:.0e}, so its variance or a coefficient is out of the range of \
             floating-point numbers; change its units",
            problem.unit()
        )));
    }
    let model = Arima { spec, boxcox, params, sigma2 };
    Ok(Fit { model, loglik: reported_loglik(problem, peak), nobs: problem.nobs, converged: peak.converged })
}

/// A conditional likelihood is stretched over the rows that it leaves out, so that orders compare.
pub(super) fn reported_loglik(problem: &Problem, peak: &Peak) -> f64 {
    peak.loglik() * (problem.nobs as f64 / peak.evaluation.count as f64) + problem.loglik_shift()
}

pub(super) fn resolve_transform(data: Data, spec: &Spec) -> Result<Option<BoxCox>> {
    let shift_is_absorbed =
        spec.order.is_differenced() || spec.constant && spec.fixed_value(spec.order.coefficients()).is_none();
    let first = data.y.iter().copied().find(|value| value.is_finite() && *value > 0.0);
    let origin = first.filter(|_| shift_is_absorbed).unwrap_or(1.0);
    let power = match spec.transform {
        Transform::None => return Ok(None),
        Transform::Power(power) => power,
        Transform::Auto => best_power(|power| loglik_of_data(data, spec, BoxCox { power, origin }))?,
    };
    Ok(Some(BoxCox { power, origin }))
}

/// The likelihood of the series before its transform, so that powers compare.
fn loglik_of_data(data: Data, spec: &Spec, boxcox: BoxCox) -> Result<f64> {
    let problem = Problem::new(data, spec, Some(boxcox))?;
    if problem.is_exact {
        return Ok(f64::INFINITY);
    }
    let peak = Climber::new(&problem, spec).climb(&guess(&problem, &spec.order)?.coefficients, COARSE)?;
    let logs: f64 = (0..data.y.len())
        .rev()
        .filter(|&t| data.is_observed(t))
        .take(problem.nobs)
        .map(|t| data.y[t].ln())
        .sum();
    Ok(peak.map_or(f64::NEG_INFINITY, |peak| reported_loglik(&problem, &peak) + (boxcox.power - 1.0) * logs))
}
