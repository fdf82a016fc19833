//! Johansen's tests of the number of cointegrating relations.

use super::{Form, Limit, Statistic};
use crate::Result;
use crate::linalg::Matrix;
use crate::moments::{Canonical, Factor};

/// The level of the trace tests that choose a rank.
const LEVEL: f64 = 0.05;

/// Entry `r` of each list is for the null of at most `r` relations.
pub struct RankTest {
    /// The squared canonical correlations of `dy[t]` and `x[t]` given `z[t]`, largest first.
    pub eigenvalues: Vec<f64>,
    pub trace: Vec<f64>,
    pub trace_pvalues: Vec<f64>,
    pub largest: Vec<f64>,
    pub largest_pvalues: Vec<f64>,
}

impl Form {
    /// `small_sample` is Reinsel and Ahn's correction, which counts `k lags` fewer rows.
    pub fn rank_test(&self, factor: &Factor, small_sample: bool) -> Result<RankTest> {
        let spent = if small_sample { self.layout.k * self.layout.lags } else { 0 };
        Ok(RankTest::new(self, &self.canonical(&self.root(factor))?, factor.nobs - spent))
    }

    /// Between `x[t]` and `dy[t]`, given `z[t]`.
    pub(super) fn canonical(&self, root: &Matrix) -> Result<Canonical> {
        let given_z = self.short_run()..root.rows();
        Canonical::new(root.block(given_z.clone(), given_z), self.long_run())
    }
}

impl RankTest {
    /// Each statistic is `rows` times a sum of `-log(1 - eigenvalue)`.
    pub(super) fn new(form: &Form, canonical: &Canonical, rows: usize) -> Self {
        let (k, odds) = (form.layout.k, &canonical.odds[..form.layout.k]);
        let largest: Vec<f64> = odds.iter().map(|odds| rows as f64 * odds.ln_1p()).collect();
        let trace: Vec<f64> = (0..k).map(|rank| largest[rank..].iter().sum()).collect();
        let pvalues = |statistic: Statistic, values: &[f64]| {
            (0..k).map(|rank| Limit::new(statistic, form.trend, k - rank).upper_tail(values[rank])).collect()
        };
        Self {
            eigenvalues: odds.iter().map(|odds| odds / (1.0 + odds)).collect(),
            trace_pvalues: pvalues(Statistic::Trace, &trace),
            largest_pvalues: pvalues(Statistic::Largest, &largest),
            trace,
            largest,
        }
    }

    /// The first rank that the trace test accepts, or the number of series.
    pub fn rank(&self) -> usize {
        self.trace_pvalues.iter().take_while(|&&pvalue| pvalue < LEVEL).count()
    }
}
