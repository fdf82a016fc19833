//! Cointegration. Each function takes the levels VAR's layout and the trend case.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod vecm {
    use lagwise_core::moments::Precision;
    use lagwise_core::vecm::{self, Form, Limit, RankTest, Statistic};
    use pyo3::prelude::*;

    use crate::arrays::{self, FactorParts, Input, Output, Request};
    use crate::call::{Names, Reporter, run, run_on, run_reporting};
    use crate::var::{LayoutParts, SampleParts, layout, sample as tables};

    /// `(layout, trend)`.
    type FormParts<'py> = (LayoutParts<'py>, String);

    /// `(factor, coefficients, noise_cov, short_run, alpha, beta, loglik)`.
    type Fit<'py> =
        (FactorParts<Output<'py>>, Output<'py>, Output<'py>, Output<'py>, Output<'py>, Output<'py>, f64);

    /// Rows of eigenvalues, trace statistics, their p-values, and the same two of the largest eigenvalue;
    /// then the rank and the number of rows. `small_sample` scales the statistics by the degrees of freedom.
    #[pyfunction]
    fn johansen<'py>(
        form: FormParts,
        sample: SampleParts,
        names: Names<'_, 'py>,
        small_sample: bool,
    ) -> PyResult<(Output<'py>, usize, usize)> {
        let (layout, trend, sample) = (layout(form.0), form.1, tables(&sample)?);
        let (k, spent) = (layout.k, if small_sample { layout.k * layout.lags } else { 0 });
        let (test, nobs) = run_on(names, || {
            let (factor, form) =
                (layout.factor(&sample, Precision::Full)?, Form { layout, trend: trend.parse()? });
            Ok((
                RankTest::new(&form, &form.canonical(&form.root(&factor))?, factor.nobs - spent),
                factor.nobs,
            ))
        })?;
        let rank = test.rank();
        let rows = [test.eigenvalues, test.trace, test.trace_pvalues, test.largest, test.largest_pvalues];
        Ok((arrays::array(names.py(), rows.concat(), &[5, k]), rank, nobs))
    }

    /// A row for the trace and one for the largest eigenvalue, with a column for each rank.
    #[pyfunction]
    fn critical_values<'py>(py: Python<'py>, k: usize, trend: &str, level: f64) -> PyResult<Output<'py>> {
        let values = run(py, || {
            let trend = trend.parse()?;
            let by_rank =
                |statistic| (0..k).map(move |rank| Limit::new(statistic, trend, k - rank).quantile(level));
            Ok(by_rank(Statistic::Trace).chain(by_rank(Statistic::Largest)).collect())
        })?;
        Ok(arrays::array(py, values, &[2, k]))
    }

    /// Without a `rank`, the trace test chooses it.
    #[pyfunction]
    fn fit<'py>(
        form: FormParts,
        sample: SampleParts,
        names: Names<'_, 'py>,
        rank: Option<usize>,
    ) -> PyResult<Fit<'py>> {
        let (py, layout, trend, sample) = (names.py(), layout(form.0), form.1, tables(&sample)?);
        let (loglik, matrices, factor) = run_on(names, || {
            let (factor, form) =
                (layout.factor(&sample, Precision::Full)?, Form { layout, trend: trend.parse()? });
            let (root, nobs) = (form.root(&factor), factor.nobs);
            let canonical = form.canonical(&root)?;
            let rank = rank.unwrap_or_else(|| RankTest::new(&form, &canonical, nobs).rank());
            let fit = vecm::estimate(&form, &root, &canonical, rank, nobs);
            let (coefficients, fit) = (fit.coefficients(&form), fit.normalized(&form)?);
            Ok((
                fit.loglik(nobs),
                [coefficients, fit.noise_cov(), fit.short_run, fit.alpha, fit.beta],
                factor,
            ))
        })?;
        let [coefficients, noise_cov, short_run, alpha, beta] = matrices.map(|m| arrays::from_matrix(py, m));
        Ok((arrays::from_factor(py, factor), coefficients, noise_cov, short_run, alpha, beta, loglik))
    }

    /// `(given_beta, relations, free_rows)`: the Kronecker factors of the estimates' covariance.
    #[pyfunction]
    fn covariances<'py>(
        py: Python<'py>,
        form: FormParts,
        factor: FactorParts<Input>,
        rank: usize,
    ) -> PyResult<(Output<'py>, Output<'py>, Output<'py>)> {
        let (layout, trend, factor) = (layout(form.0), form.1, arrays::factor(&factor)?);
        let found = run(py, || {
            let form = Form { layout, trend: trend.parse()? };
            let root = form.root(&factor);
            let fit = vecm::estimate(&form, &root, &form.canonical(&root)?, rank, factor.nobs);
            Ok(fit.normalized(&form)?.covariances(&form, &root))
        })?;
        Ok([found.given_beta, found.relations, found.free_rows].map(|m| arrays::from_matrix(py, m)).into())
    }

    /// What estimation adds to the variances of the sample's last `steps` rows.
    #[pyfunction]
    fn estimation_variances<'py>(
        py: Python<'py>,
        form: FormParts,
        factor: FactorParts<Input>,
        rank: usize,
        ahead: SampleParts,
        steps: usize,
    ) -> PyResult<Output<'py>> {
        let (layout, trend, factor, ahead) =
            (layout(form.0), form.1, arrays::factor(&factor)?, tables(&ahead)?);
        let shape = [steps, layout.k];
        let variances = run(py, || {
            vecm::estimation_variances(&Form { layout, trend: trend.parse()? }, &factor, rank, &ahead, steps)
        })?;
        Ok(arrays::array(py, variances, &shape))
    }

    /// Lower and upper bands. `model` is `(coefficients, rank)`, and `plan` is `(draws, level, seed)`.
    #[pyfunction]
    fn bootstrap<'py>(
        form: FormParts,
        sample: SampleParts,
        names: Names<'_, 'py>,
        model: (Input, usize),
        request: Request,
        plan: (usize, f64, u64),
        reporter: Reporter,
    ) -> PyResult<(Output<'py>, Output<'py>)> {
        let (layout, trend, sample) = (layout(form.0), form.1, tables(&sample)?);
        let (k, coefficients, rank, response) =
            (layout.k, arrays::matrix(&model.0)?, model.1, arrays::response(request)?);
        let bands = run_reporting(names, reporter, || {
            vecm::bootstrap(
                &Form { layout, trend: trend.parse()? },
                &sample,
                (&coefficients, rank),
                response,
                plan,
            )
        })?;
        Ok([bands.lower, bands.upper].map(|values| arrays::stack(names.py(), values, k)).into())
    }
}
