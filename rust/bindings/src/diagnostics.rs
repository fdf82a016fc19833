//! Residual tests. Each returns `(statistic, pvalue, df)`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod diagnostics {
    use lagwise_core::Result;
    use lagwise_core::diagnostics::{self, ChiSquared};
    use pyo3::prelude::*;

    use crate::arrays::{self, Input};
    use crate::call::{Names, run_on};

    type Test = (f64, f64, usize);

    fn tuples(tests: Vec<ChiSquared>) -> Vec<Test> {
        tests.iter().map(|test| (test.statistic, test.pvalue(), test.df)).collect()
    }

    /// One test for each column, or if `joint` their sum over the decorrelated columns.
    fn test_columns(
        y: &Input,
        names: Names,
        joint: bool,
        test: impl Fn(&[f64]) -> Result<ChiSquared> + Send + Sync,
    ) -> PyResult<Vec<Test>> {
        if joint {
            let rows = arrays::rows(y)?;
            return run_on(names, || Ok(tuples(vec![diagnostics::joint(rows, test)?])));
        }
        let columns = arrays::columns(y)?;
        run_on(names, || columns.map(20_000 + 100 * columns.n, test).map(tuples))
    }

    #[pyfunction]
    fn ljung_box(y: Input, names: Names, nlags: usize, model_df: usize) -> PyResult<Vec<Test>> {
        let longest = |tests: Vec<ChiSquared>| tests[tests.len() - 1];
        test_columns(&y, names, false, |column| diagnostics::ljung_box(column, nlags, model_df).map(longest))
    }

    /// The test up to each lag that leaves a degree of freedom: Ljung and Box's if `single`, else Hosking's.
    #[pyfunction]
    fn whiteness_by_lag(
        y: Input,
        names: Names,
        nlags: usize,
        model_df: usize,
        single: bool,
    ) -> PyResult<Vec<Test>> {
        let rows = arrays::rows(&y)?;
        run_on(names, || match single {
            true => diagnostics::ljung_box(rows.values(), nlags, model_df).map(tuples),
            false => diagnostics::portmanteau(rows, nlags, model_df).map(tuples),
        })
    }

    #[pyfunction]
    fn jarque_bera(y: Input, names: Names, joint: bool) -> PyResult<Vec<Test>> {
        test_columns(&y, names, joint, diagnostics::jarque_bera)
    }

    #[pyfunction]
    fn arch_lm(y: Input, names: Names, nlags: usize, joint: bool) -> PyResult<Vec<Test>> {
        test_columns(&y, names, joint, |column| diagnostics::arch_lm(column, nlags))
    }
}
