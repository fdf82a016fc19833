//! The lasso VAR, and the VAR under the Minnesota prior.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod shrinkage {
    use lagwise_core::shrinkage::{self, Minnesota};
    use pyo3::prelude::*;

    use crate::arrays::{self, Output};
    use crate::bayes::{ConjugateParts, from_conjugate};
    use crate::call::{Names, Reporter, run_on, run_reporting};
    use crate::var::{self, LayoutParts, SampleParts};

    /// `(coefficients, noise_cov, terms, penalties, errors, penalty, nobs, converged)`.
    type Lasso<'py> = (Output<'py>, Output<'py>, Output<'py>, Output<'py>, Output<'py>, f64, usize, bool);

    /// `(posterior, nobs, tightness, own_lag_means, log_marginal_likelihood)`.
    type Bvar<'py> = (ConjugateParts<Output<'py>>, usize, f64, Output<'py>, f64);

    #[pyfunction]
    fn lasso<'py>(
        layout: LayoutParts,
        sample: SampleParts,
        names: Names<'_, 'py>,
        penalty: Option<f64>,
        l1_ratio: f64,
        reporter: Reporter,
    ) -> PyResult<Lasso<'py>> {
        let (py, layout, sample) = (names.py(), var::layout(layout), var::sample(&sample)?);
        let fit = run_reporting(names, reporter, || shrinkage::lasso(&layout, &sample, penalty, l1_ratio))?;
        let [coefficients, noise_cov] = [fit.coefficients, fit.noise_cov].map(|m| arrays::from_matrix(py, m));
        let [terms, penalties, errors] = [fit.terms, fit.validation.penalties, fit.validation.errors]
            .map(|values| arrays::vector(py, values));
        Ok((coefficients, noise_cov, terms, penalties, errors, fit.penalty, fit.nobs, fit.converged))
    }

    #[pyfunction]
    fn bvar<'py>(
        layout: LayoutParts,
        sample: SampleParts,
        names: Names<'_, 'py>,
        tightness: Option<f64>,
        decay: f64,
        own_lag_means: Option<Vec<f64>>,
    ) -> PyResult<Bvar<'py>> {
        let (py, layout, sample) = (names.py(), var::layout(layout), var::sample(&sample)?);
        let fit = run_on(names, || {
            shrinkage::bvar(&layout, &sample, Minnesota { tightness, decay, own_lag_means })
        })?;
        let means = arrays::vector(py, fit.own_lag_means);
        Ok((from_conjugate(py, fit.posterior), fit.nobs, fit.tightness, means, fit.log_marginal_likelihood))
    }
}
