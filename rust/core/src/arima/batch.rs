//! Many series on all cores. A series that fails keeps its error, and the rest go on.

use super::{AutoSpec, Candidate, Data, Fit, Spec, auto_arima, fit};
use crate::exec::{self, Progress};
use crate::{Error, Result};

/// How each series is to be modelled.
pub enum Recipe {
    Given(Spec),
    /// The search, and each series' own period in place of the search's.
    Automatic(AutoSpec, Vec<usize>),
}

/// Series end to end: number `i` has the rows from `edges[i]` to `edges[i + 1]`.
pub struct Batch<'a> {
    pub data: Data<'a>,
    pub edges: &'a [usize],
    pub recipe: Recipe,
}

impl Batch<'_> {
    /// Fits each series, and passes the fit, the candidates (if there was a search) and the series to `finish`.
    pub fn map<T: Send>(
        &self,
        finish: impl Fn(Fit, Vec<Candidate>, Data) -> Result<T> + Sync,
    ) -> Result<Vec<Result<T>>> {
        let count = self.edges.len() - 1;
        let progress = Progress::start(count);
        exec::map(0..count, usize::MAX, |index| {
            let rows = self.edges[index]..self.edges[index + 1];
            let series =
                Data { y: &self.data.y[rows.clone()], exog: self.data.exog.map(|exog| exog.slice(rows)) };
            let fitted = match &self.recipe {
                Recipe::Given(spec) => fit(series, spec).map(|fit| (fit, Vec::new())),
                Recipe::Automatic(auto, periods) => {
                    auto_arima(series, &AutoSpec { period: periods[index], ..*auto })
                }
            };
            progress.advance(1);
            match fitted.and_then(|(fit, candidates)| finish(fit, candidates, series)) {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                outcome => Ok(outcome),
            }
        })
    }
}

impl Fit {
    /// The means on the data's scale, then the points `critical` standard errors below and above on the model's.
    pub fn forecast_bounds(&self, series: Data, steps: usize, critical: f64) -> Result<Vec<f64>> {
        let (prediction, boxcox) = (self.model.predict(series, None, steps)?, &self.model.boxcox);
        let pairs = || prediction.mean().iter().zip(prediction.stderr());
        let means = pairs()
            .map(|(&mean, &stderr)| boxcox.as_ref().map_or(mean, |boxcox| boxcox.moments(mean, stderr).0));
        let bounds = [-critical, critical]
            .into_iter()
            .flat_map(|width| pairs().map(move |(mean, stderr)| mean + width * stderr));
        Ok(means
            .chain(bounds.map(|bound| boxcox.as_ref().map_or(bound, |boxcox| boxcox.invert(bound))))
            .collect())
    }
}
