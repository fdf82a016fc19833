//! GARCH.

use lagwise_core::garch::{Model, Spec};
use pyo3::prelude::*;

use crate::arrays::{self, Input};

/// `(alphas, betas, has_mean, student)`.
pub type SpecParts = (usize, usize, bool, bool);

/// `(spec, params, presample)`.
pub type ModelParts<'py> = (SpecParts, Input<'py>, f64);

pub fn spec((alphas, betas, has_mean, student): SpecParts) -> Spec {
    Spec { alphas, betas, has_mean, student }
}

pub fn model((parts, params, presample): &ModelParts) -> PyResult<Model> {
    Ok(spec(*parts).model(arrays::values(params)?, *presample))
}

#[pymodule(submodule)]
pub mod garch {
    use lagwise_core::garch;
    use pyo3::prelude::*;

    use super::{ModelParts, SpecParts};
    use crate::arrays::{self, Input, Output};
    use crate::call::{Names, run, run_on};

    /// `(params, stderr, correlation, presample, loglik, nobs, converged)`.
    type Fit<'py> = (Output<'py>, Output<'py>, Output<'py>, f64, f64, usize, bool);

    #[pyfunction]
    fn fit<'py>(y: Input, names: Names<'_, 'py>, spec: SpecParts) -> PyResult<Fit<'py>> {
        let (py, y) = (names.py(), arrays::values(&y)?);
        let fit = run_on(names, || garch::fit(y, super::spec(spec)))?;
        let [params, stderr] = [fit.params, fit.stderr].map(|values| arrays::vector(py, values));
        let correlation = arrays::from_matrix(py, fit.correlation);
        Ok((params, stderr, correlation, fit.presample, fit.loglik, fit.nobs, fit.converged))
    }

    #[pyfunction]
    fn robust_stderr<'py>(
        py: Python<'py>,
        y: Input,
        spec: SpecParts,
        params: Input,
        stderr: Input,
        correlation: Input,
    ) -> PyResult<Output<'py>> {
        let (y, params, stderr) = (arrays::values(&y)?, arrays::values(&params)?, arrays::values(&stderr)?);
        let correlation = arrays::matrix(&correlation)?;
        let robust = run(py, || garch::robust_stderr(y, super::spec(spec), params, stderr, &correlation))?;
        Ok(arrays::vector(py, robust))
    }

    #[pyfunction]
    fn variances<'py>(py: Python<'py>, y: Input, model: ModelParts) -> PyResult<Output<'py>> {
        let (y, model) = (arrays::values(&y)?, super::model(&model)?);
        Ok(arrays::vector(py, run(py, || model.variances(y))?))
    }

    #[pyfunction]
    fn variances_ahead<'py>(
        py: Python<'py>,
        y: Input,
        model: ModelParts,
        steps: usize,
    ) -> PyResult<Output<'py>> {
        let (y, model) = (arrays::values(&y)?, super::model(&model)?);
        Ok(arrays::vector(py, run(py, || model.variances_ahead(y, steps))?))
    }

    #[pyfunction]
    fn loglik(py: Python<'_>, y: Input, model: ModelParts) -> PyResult<f64> {
        let (y, model) = (arrays::values(&y)?, super::model(&model)?);
        run(py, || model.loglik(y))
    }

    /// `plan` is `(steps, paths, seed)`.
    #[pyfunction]
    fn simulate<'py>(
        py: Python<'py>,
        y: Input,
        model: ModelParts,
        plan: (usize, usize, u64),
    ) -> PyResult<Output<'py>> {
        let (y, model, (steps, paths, seed)) = (arrays::values(&y)?, super::model(&model)?, plan);
        Ok(arrays::array(py, run(py, || model.simulate(y, steps, paths, seed))?, &[paths, steps]))
    }
}
