//! Unit-root tests and tentative orders.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod identification {
    use lagwise_core::Result;
    use lagwise_core::identification::{self, Augmentation, Bandwidth, Trend, UnitRootTest};
    use pyo3::prelude::*;

    use crate::arrays::{self, Input};
    use crate::call::{Names, run_on};

    /// `(statistic, pvalue, lags, nobs)`.
    type Test = (f64, f64, usize, usize);

    fn tuple(test: UnitRootTest) -> Test {
        (test.statistic, test.pvalue, test.lags, test.nobs)
    }

    fn by_column<T: Send>(
        y: &Input,
        names: Names,
        task: impl Fn(&[f64]) -> Result<T> + Send + Sync,
    ) -> PyResult<Vec<T>> {
        let columns = arrays::columns(y)?;
        run_on(names, || columns.map(100_000 + 400 * columns.n, task))
    }

    /// `lags` is the most to try if there is a criterion, and else the number to use.
    #[pyfunction]
    fn adf(
        y: Input,
        names: Names,
        trend: &str,
        criterion: Option<&str>,
        lags: Option<usize>,
    ) -> PyResult<Vec<Test>> {
        let trend = match trend {
            "n" => Trend::None,
            "c" => Trend::Level,
            _ => Trend::Line,
        };
        by_column(&y, names, |column| {
            let augmentation = match criterion {
                Some(criterion) => Augmentation::Search(criterion.parse()?, lags),
                None => Augmentation::Lags(lags.unwrap_or(0)),
            };
            identification::adf(column, trend, augmentation).map(tuple)
        })
    }

    #[pyfunction]
    fn kpss(y: Input, names: Names, trending: bool, lags: Option<usize>) -> PyResult<Vec<Test>> {
        let bandwidth = lags.map_or(Bandwidth::Automatic, Bandwidth::Lags);
        by_column(&y, names, |column| identification::kpss(column, trending, bandwidth).map(tuple))
    }

    #[pyfunction]
    fn ndiffs(y: Input, names: Names) -> PyResult<Vec<usize>> {
        by_column(&y, names, identification::ndiffs)
    }

    #[pyfunction]
    fn nsdiffs(y: Input, names: Names, period: usize) -> PyResult<Vec<usize>> {
        by_column(&y, names, |column| identification::nsdiffs(column, period))
    }

    #[pyfunction]
    fn seasonal_strength(y: Input, names: Names, period: usize) -> PyResult<Vec<f64>> {
        by_column(&y, names, |column| identification::seasonal_strength(column, period))
    }
}
