//! Posterior draws and their summaries.

use lagwise_core::bayes::{Conjugate, Draws, Plan, Source};
use pyo3::prelude::*;

use crate::arrays::{self, Input, Output};

/// `(mean, whitener, scale_root, df)`.
pub type ConjugateParts<T> = (T, T, T, f64);

/// `(chains, length, seed)`.
type PlanParts = (usize, usize, u64);

/// Where draws come from: a row for each, or `(law, has_constant, seed)`.
#[derive(FromPyObject)]
enum SourceParts<'py> {
    Conjugate(ConjugateParts<Input<'py>>, bool, u64),
    Stored(Input<'py>),
}

/// `(source, count)`.
type DrawsParts<'py> = (SourceParts<'py>, usize);

pub fn from_conjugate(py: Python<'_>, law: Conjugate) -> ConjugateParts<Output<'_>> {
    let [mean, whitener, scale_root] =
        [law.mean, law.whitener, law.scale_root].map(|m| arrays::from_matrix(py, m));
    (mean, whitener, scale_root, law.df)
}

fn conjugate((mean, whitener, scale_root, df): &ConjugateParts<Input>) -> PyResult<Conjugate> {
    let [mean, whitener, scale_root] = [mean, whitener, scale_root].map(arrays::matrix);
    Ok(Conjugate { mean: mean?, whitener: whitener?, scale_root: scale_root?, df: *df })
}

fn draws<'a>((source, count): &'a DrawsParts) -> PyResult<Draws<'a>> {
    let source = match source {
        SourceParts::Stored(rows) => Source::Stored(arrays::rows(rows)?),
        SourceParts::Conjugate(law, has_constant, seed) => {
            Source::Conjugate { law: conjugate(law)?, has_constant: *has_constant, seed: *seed }
        }
    };
    Ok(Draws { source, count: *count })
}

fn plan((chains, length, seed): PlanParts) -> Plan {
    Plan { chains, length, seed }
}

/// A `(chains, length, parameters)` array.
fn chains(py: Python<'_>, values: Vec<f64>, plan: Plan) -> Output<'_> {
    let shape = [plan.chains, plan.length, values.len() / (plan.chains * plan.length)];
    arrays::array(py, values, &shape)
}

#[pymodule(submodule)]
pub mod bayes {
    use lagwise_core::bayes;
    use pyo3::prelude::*;

    use super::{ConjugateParts, DrawsParts, PlanParts};
    use crate::arima::{self, DataParts, ModelParts};
    use crate::arrays::{self, FactorParts, Input, Output, Parts, Request};
    use crate::call::{Reporter, run, run_reporting};
    use crate::var::{self, LayoutParts, SampleParts};
    use crate::varma::{State, StateParts};

    type Pair<'py> = (Output<'py>, Output<'py>);

    /// `(steps, future regressors, seed)`.
    type Ahead<'py> = (usize, Option<Input<'py>>, u64);

    fn report<T: Send>(
        py: Python<'_>,
        reporter: Reporter,
        work: impl FnOnce() -> lagwise_core::Result<T> + Send,
    ) -> PyResult<T> {
        run_reporting(py.None().bind(py), reporter, work)
    }

    fn pair(py: Python<'_>, (first, second): (Vec<f64>, Vec<f64>)) -> Pair<'_> {
        (arrays::vector(py, first), arrays::vector(py, second))
    }

    /// These parameters, with a row for each draw.
    #[pyfunction]
    fn table<'py>(
        py: Python<'py>,
        draws: DrawsParts,
        columns: Vec<usize>,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let draws = super::draws(&draws)?;
        Ok(arrays::array(py, report(py, reporter, || draws.table(&columns))?, &[draws.count, columns.len()]))
    }

    /// Means and standard deviations.
    #[pyfunction]
    fn moments<'py>(py: Python<'py>, draws: DrawsParts, reporter: Reporter) -> PyResult<Pair<'py>> {
        let draws = super::draws(&draws)?;
        Ok(pair(py, report(py, reporter, || draws.moments())?))
    }

    /// Lower and upper bounds.
    #[pyfunction]
    fn intervals<'py>(
        py: Python<'py>,
        draws: DrawsParts,
        level: f64,
        reporter: Reporter,
    ) -> PyResult<Pair<'py>> {
        let draws = super::draws(&draws)?;
        let bands = report(py, reporter, || draws.intervals(level))?;
        Ok(pair(py, (bands.lower, bands.upper)))
    }

    /// R-hat and the effective sample size.
    #[pyfunction]
    fn mixing<'py>(
        py: Python<'py>,
        draws: DrawsParts,
        chains: usize,
        reporter: Reporter,
    ) -> PyResult<Pair<'py>> {
        let draws = super::draws(&draws)?;
        Ok(pair(py, report(py, reporter, || bayes::mixing(&draws, chains))?))
    }

    #[pyfunction]
    fn mean_noise_cov<'py>(py: Python<'py>, law: ConjugateParts<Input>) -> PyResult<Output<'py>> {
        let law = super::conjugate(&law)?;
        Ok(arrays::from_matrix(py, run(py, || Ok(law.mean_noise_cov()))?))
    }

    #[pyfunction]
    fn var_conjugate<'py>(
        py: Python<'py>,
        layout: LayoutParts,
        factor: FactorParts<Input>,
    ) -> PyResult<ConjugateParts<Output<'py>>> {
        let (layout, factor) = (var::layout(layout), arrays::factor(&factor)?);
        Ok(super::from_conjugate(py, run(py, || Ok(bayes::var::unrestricted(&layout, &factor)))?))
    }

    #[pyfunction]
    fn var_masked<'py>(
        py: Python<'py>,
        layout: LayoutParts,
        factor: FactorParts<Input>,
        free: Input<bool>,
        plan: PlanParts,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let (layout, factor, plan) = (var::layout(layout), arrays::factor(&factor)?, super::plan(plan));
        let mask = arrays::values(&free)?;
        Ok(super::chains(
            py,
            report(py, reporter, || bayes::var::masked(&layout, &factor, mask, plan))?,
            plan,
        ))
    }

    /// The table of coefficients and the noise covariance in a row of parameters.
    #[pyfunction]
    fn var_model<'py>(py: Python<'py>, layout: LayoutParts, row: Input) -> PyResult<Pair<'py>> {
        let (layout, row) = (var::layout(layout), arrays::values(&row)?);
        let (coefficients, noise_cov) = run(py, || Ok(bayes::var::unflatten(&layout, row)))?;
        Ok((arrays::from_matrix(py, coefficients), arrays::from_matrix(py, noise_cov)))
    }

    #[pyfunction]
    fn var_bands<'py>(
        py: Python<'py>,
        layout: LayoutParts,
        draws: DrawsParts,
        request: Request,
        level: f64,
        reporter: Reporter,
    ) -> PyResult<Pair<'py>> {
        let (layout, draws, response) =
            (var::layout(layout), super::draws(&draws)?, arrays::response(request)?);
        let bands = report(py, reporter, || bayes::var::response_bands(&layout, &draws, response, level))?;
        Ok([bands.lower, bands.upper].map(|values| arrays::stack(py, values, layout.k)).into())
    }

    /// `(draws, 2, steps, k)` predictive paths.
    #[pyfunction]
    fn var_paths<'py>(
        py: Python<'py>,
        layout: LayoutParts,
        sample: SampleParts,
        draws: DrawsParts,
        steps: usize,
        seed: u64,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let (layout, sample, draws) = (var::layout(layout), var::sample(&sample)?, super::draws(&draws)?);
        let paths = report(py, reporter, || bayes::var::paths(&layout, &sample, &draws, steps, seed))?;
        Ok(arrays::array(py, paths, &[draws.count, 2, steps, layout.k]))
    }

    #[pyfunction]
    fn arima_sample<'py>(
        py: Python<'py>,
        model: ModelParts,
        data: DataParts,
        plan: PlanParts,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let (model, data, plan) = (arima::model(model)?, arima::data(&data)?, super::plan(plan));
        Ok(super::chains(py, report(py, reporter, || bayes::arima::sample(&model, data, plan))?, plan))
    }

    #[pyfunction]
    fn arima_paths<'py>(
        py: Python<'py>,
        model: ModelParts,
        data: DataParts,
        states: DrawsParts,
        ahead: Ahead,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let (model, data, states) = (arima::model(model)?, arima::data(&data)?, super::draws(&states)?);
        let (steps, exog, seed) = (ahead.0, ahead.1.as_ref().map(arrays::rows).transpose()?, ahead.2);
        let paths = report(py, reporter, || bayes::arima::paths(&model, (data, exog), &states, steps, seed))?;
        Ok(arrays::array(py, paths, &[states.count, 2, steps, 1]))
    }

    #[pyfunction]
    fn varma_sample<'py>(
        py: Python<'py>,
        fit: StateParts,
        plan: PlanParts,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let (fit, plan) = (State::new(&fit)?, super::plan(plan));
        Ok(super::chains(
            py,
            report(py, reporter, || bayes::varma::sample(&fit.problem()?, fit.point, plan))?,
            plan,
        ))
    }

    /// The process at the fit's point.
    #[pyfunction]
    fn varma_process<'py>(py: Python<'py>, fit: StateParts) -> PyResult<Parts<Output<'py>>> {
        let fit = State::new(&fit)?;
        Ok(arrays::from_process(py, run(py, || Ok(fit.problem()?.process(fit.point)))?))
    }

    #[pyfunction]
    fn varma_bands<'py>(
        py: Python<'py>,
        fit: StateParts,
        states: DrawsParts,
        request: Request,
        level: f64,
        reporter: Reporter,
    ) -> PyResult<Pair<'py>> {
        let (k, fit, states) = (fit.0.0, State::new(&fit)?, super::draws(&states)?);
        let response = arrays::response(request)?;
        let bands =
            report(py, reporter, || bayes::varma::response_bands(&fit.problem()?, &states, response, level))?;
        Ok([bands.lower, bands.upper].map(|values| arrays::stack(py, values, k)).into())
    }

    #[pyfunction]
    fn varma_paths<'py>(
        py: Python<'py>,
        fit: StateParts,
        states: DrawsParts,
        ahead: Ahead,
        reporter: Reporter,
    ) -> PyResult<Output<'py>> {
        let (k, fit, states) = (fit.0.0, State::new(&fit)?, super::draws(&states)?);
        let (steps, exog, seed) = (ahead.0, ahead.1.as_ref().map(arrays::rows).transpose()?, ahead.2);
        let paths =
            report(py, reporter, || bayes::varma::paths(&fit.problem()?, exog, &states, steps, seed))?;
        Ok(arrays::array(py, paths, &[states.count, 2, steps, k]))
    }
}
