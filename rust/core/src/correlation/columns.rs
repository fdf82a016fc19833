//! One correlogram for each column of a table.

use super::sample::Sums;
use super::{Missing, PacfMethod, Sample, iacf, pacf};
use crate::moments::{TOGETHER, own_lag_sums, summarize};
use crate::process::levinson;
use crate::rows::{Columns, Rows};
use crate::{Result, exec, limits};

/// Series up to this long, with up to this many lags, are vectorised across and not along.
const SHORT: (usize, usize) = (4096, 100);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Correlogram {
    Covariances { adjusted: bool },
    Correlations { adjusted: bool },
    Partial(PacfMethod),
    Inverse,
}

type Finisher = fn(Sums) -> Result<Vec<f64>>;

impl Correlogram {
    fn of(self, series: &[f64], nlags: usize, missing: Missing) -> Result<Vec<f64>> {
        let sample = Sample::new(Rows::single(series), missing)?;
        match self {
            Self::Covariances { adjusted } => sample.covariances(nlags, adjusted),
            Self::Correlations { adjusted } => sample.correlations(nlags, adjusted),
            Self::Partial(method) => pacf(&sample, nlags, method),
            Self::Inverse => iacf(&sample, nlags),
        }
    }

    /// How to finish it, if the sums are all that it needs.
    fn finisher(self) -> Option<Finisher> {
        match self {
            Self::Covariances { adjusted: false } => Some(|sums| sums.covariances(None)),
            Self::Correlations { adjusted: false } => Some(|sums| sums.correlations(None)),
            Self::Partial(PacfMethod::YuleWalker) => {
                Some(|sums| Ok(levinson(&sums.correlations(None)?)?.partials))
            }
            _ => None,
        }
    }
}

/// `nlags + 1` values for each column in turn.
pub fn by_column(columns: Columns, kind: Correlogram, nlags: usize, missing: Missing) -> Result<Vec<f64>> {
    let Columns { n, k, .. } = columns;
    if k == 1 {
        return kind.of(columns.values, nlags, missing);
    }
    limits::array_size("the correlations", &[nlags.min(n), k])?;
    let flops = 20_000 + n * (40 + 2 * nlags.min(100));
    let Some(finish) =
        kind.finisher().filter(|_| k >= TOGETHER && n <= SHORT.0 && nlags <= SHORT.1 && nlags < n)
    else {
        return Ok(columns.map(flops, |series| kind.of(series, nlags, missing))?.concat());
    };
    let mut out = vec![0.0; k * (nlags + 1)];
    let per_task = 4 * TOGETHER;
    exec::for_each(out.chunks_mut(per_task * (nlags + 1)).enumerate(), k * flops, |(task, out)| {
        let wanted = (task * per_task..k.min((task + 1) * per_task)).step_by(TOGETHER);
        // The last band steps back, so that it is whole.
        let firsts: Vec<usize> = wanted.clone().map(|wanted| wanted.min(k - TOGETHER)).collect();
        let bands = columns.bands::<TOGETHER>(&firsts);
        for (index, (wanted, out)) in wanted.zip(out.chunks_mut(TOGETHER * (nlags + 1))).enumerate() {
            let (first, rows) =
                (firsts[index], Rows::new(&bands[index * n * TOGETHER..][..n * TOGETHER], TOGETHER));
            let summaries = summarize(rows).map_err(|error| error.map_column(|j| first + j))?;
            let sums = own_lag_sums(rows, &summaries, nlags);
            for (j, out) in (wanted - first..).zip(out.chunks_mut(nlags + 1)) {
                let values = match summaries[j].observed == n {
                    true => finish(Sums {
                        values: sums.iter().map(|lag| lag[j]).collect(),
                        summaries: &summaries[j..=j],
                    }),
                    false => kind.of(&rows.column(j).collect::<Vec<_>>(), nlags, missing),
                };
                out.copy_from_slice(&values.map_err(|error| error.map_column(|_| first + j))?);
            }
        }
        Ok(())
    })?;
    Ok(out)
}
