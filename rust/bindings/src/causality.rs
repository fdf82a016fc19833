//! Granger causality.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod causality {
    use lagwise_core::Error;
    use lagwise_core::causality::{self, Comparison, Outcome, Question, Statistic};
    use lagwise_core::moments::Precision;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    use crate::arrays::{self, FactorParts, Input, Output, Parts};
    use crate::call::{Names, Reporter, run, run_on, run_reporting};
    use crate::var::{self, LayoutParts, SampleParts};

    /// `(causes, effects, given, own_lags, cause_lags, extra_lags)`.
    type QuestionParts = (Vec<usize>, Vec<usize>, Vec<usize>, usize, usize, usize);

    /// `(statistic, pvalue, df, residual_df)`.
    type Test = (f64, f64, usize, Option<f64>);

    fn ask((causes, effects, given, own_lags, cause_lags, extra_lags): QuestionParts) -> Question {
        Question { causes, effects, given, own_lags, cause_lags, extra_lags }
    }

    fn tuple(outcome: Outcome) -> Test {
        (outcome.statistic, outcome.pvalue, outcome.df, outcome.residual_df)
    }

    /// The test, the magnitude and the number of rows. Without a factor, or if `robust`, it needs the sample.
    #[pyfunction]
    fn granger(
        layout: LayoutParts,
        source: (Option<FactorParts<Input>>, Option<SampleParts>),
        names: Names,
        question: QuestionParts,
        test: &str,
        robust: bool,
    ) -> PyResult<(Test, f64, usize)> {
        let (layout, factor) = (var::layout(layout), source.0.as_ref().map(arrays::factor).transpose()?);
        let sample = source.1.as_ref().map(var::sample).transpose()?;
        let statistic = match test {
            "f" => Statistic::F,
            "wald" => Statistic::Wald,
            _ => Statistic::LikelihoodRatio,
        };
        run_on(names, || {
            let design =
                || layout.design(&sample.ok_or_else(|| Error::argument("the core needs the sample"))?);
            let factor = match factor {
                Some(factor) => factor,
                None => layout.with_own_trend(design()?.factor(Precision::Full)?),
            };
            let comparison = Comparison::new(&layout, &factor, &ask(question))?;
            let outcome = if robust {
                causality::robust_wald(&comparison, &design()?, statistic)
            } else {
                comparison.test(statistic)
            };
            Ok((tuple(outcome?), comparison.magnitude()?, comparison.nobs()))
        })
    }

    /// The statistics, p-values and magnitudes, and the residual degrees of freedom.
    #[pyfunction]
    fn network<'py>(
        layout: LayoutParts,
        factor: FactorParts<Input>,
        names: Names<'_, 'py>,
        conditional: bool,
    ) -> PyResult<([Output<'py>; 3], usize)> {
        let (layout, factor) = (var::layout(layout), arrays::factor(&factor)?);
        let test_all = if conditional { causality::conditional_network } else { causality::pairwise_network };
        let network = run_on(names, || test_all(&layout, &factor))?;
        let tables = [network.statistic, network.pvalue, network.magnitude];
        Ok((tables.map(|table| arrays::from_matrix(names.py(), table)), network.residual_df))
    }

    #[pyfunction]
    fn instantaneous(
        layout: LayoutParts,
        sample: SampleParts,
        names: Names,
        first: Vec<usize>,
        second: Vec<usize>,
    ) -> PyResult<Test> {
        let (layout, sample) = (var::layout(layout), var::sample(&sample)?);
        run_on(names, || {
            let factor = layout.factor(&sample, Precision::Full)?;
            causality::instantaneous(&layout, &factor, &first, &second).map(tuple)
        })
    }

    /// `(magnitude, pvalue, nobs)`.
    #[pyfunction]
    fn partial(
        layout: LayoutParts,
        sample: SampleParts,
        names: Names,
        question: QuestionParts,
        draws: usize,
        seed: u64,
        reporter: Reporter,
    ) -> PyResult<(f64, Option<f64>, usize)> {
        let (layout, sample) = (var::layout(layout), var::sample(&sample)?);
        run_reporting(names, reporter, || {
            let (comparison, pvalue) =
                causality::partial_granger(&layout, &sample, &ask(question), draws, seed)?;
            Ok((comparison.magnitude()?, pvalue, comparison.nobs()))
        })
    }

    /// A `(k, k)` measure of a model: Geweke's, or else Hu's.
    #[pyfunction]
    fn in_time<'py>(py: Python<'py>, parts: Parts<Input>, geweke: bool) -> PyResult<Output<'py>> {
        let process = arrays::process(&parts)?;
        let values = run(py, || {
            if geweke {
                Ok(causality::geweke(&process)?.into_vec())
            } else {
                causality::new_causality(&process)
            }
        })?;
        Ok(arrays::array(py, values, &[process.k(), process.k()]))
    }

    #[pyfunction]
    fn by_frequency<'py>(
        py: Python<'py>,
        parts: Parts<Input>,
        name: &str,
        freqs: Input,
    ) -> PyResult<Output<'py>> {
        let measure = match name {
            "spectral_granger" => causality::spectral_granger,
            "pdc" => causality::pdc,
            "dtf" => causality::dtf,
            "coherence" => causality::coherence,
            "new_causality" => causality::new_causality_spectra,
            _ => return Err(PyValueError::new_err(format!("the core knows no measure {name}"))),
        };
        let (process, freqs) = (arrays::process(&parts)?, arrays::values(&freqs)?);
        Ok(arrays::stack(py, run(py, || measure(&process, freqs))?, process.k()))
    }
}
