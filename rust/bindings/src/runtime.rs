//! Threads, size limits and probability tails.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod runtime {
    use lagwise_core::{distributions, exec, limits};
    use pyo3::prelude::*;

    use crate::arrays::{self, Input, Output};
    use crate::call::run;

    #[pyfunction]
    fn get_threads() -> usize {
        exec::threads()
    }

    #[pyfunction]
    fn set_threads(count: usize) {
        exec::set_threads(count);
    }

    #[pyfunction]
    fn check_size(py: Python<'_>, what: &str, shape: Vec<usize>) -> PyResult<usize> {
        run(py, || limits::array_size(what, &shape))
    }

    #[pyfunction]
    fn t_critical(level: f64, df: f64) -> f64 {
        distributions::t_critical(level, df)
    }

    /// `df` holds one number for all, or one for each statistic.
    #[pyfunction]
    fn t_pvalues<'py>(py: Python<'py>, t: Input, df: Input) -> PyResult<Output<'py>> {
        let pairs = arrays::values(&t)?.iter().zip(arrays::values(&df)?.iter().cycle());
        let tails = run(py, || Ok(pairs.map(|(&t, &df)| distributions::t_two_tails(t, df)).collect()))?;
        Ok(arrays::vector(py, tails))
    }
}
