//! A long series at the cost of a short one.
//!
//! Away from the ends and the gaps, the inverse covariance of one series is a band matrix with the
//! inverse autocovariances `kappa[h]` on its diagonals. So the long stretches can be cut out: they
//! add `sum kappa[h] S[h]` to the sum of squares, where `S` is what the cut takes from the sums of
//! lagged products, and nothing but the noise variance to the determinant. `S` is summed once. The
//! result is exact to rounding error, for every model whose `ma(B)^-1 ar(B)` dies away within reach.

use std::ops::Range;

use super::pass::Pass;
use super::regression::Term;
use super::{Model, Sample, Whitened};
use crate::Result;
use crate::linalg::Matrix;
use crate::linalg::triangle::triangle_place;
use crate::linalg::vector::{add_scaled, any, dot};
use crate::moments::plain_lag_sums;

/// Level `i` keeps `SHORTEST_REACH << i` rows on each side of an end or a gap.
pub const LEVELS: usize = 8;
const SHORTEST_REACH: usize = 48;
/// Cutting pays when the series is this many times as long as what is kept.
const MIN_SAVING: usize = 12;
/// The lag sums cost the square of the number of columns.
const MAX_COLUMNS: usize = 8;
/// The response has died away below this.
const NEGLIGIBLE: f64 = 1e-12;
/// The terms of the sum may be this many times its value before rounding errors show.
const MAX_CANCELLATION: f64 = 500.0;

#[derive(Debug, Clone)]
pub struct Condensed {
    /// The rows that are kept, end to end.
    pub short: Sample,
    removed: usize,
    /// For the pairs of columns in a lower triangle, `S[h] + S[-h]` from lag 1 and `S[0]` before them.
    sums: Vec<Vec<f64>>,
}

/// How many levels pay for this sample.
pub fn levels(sample: &Sample) -> usize {
    let rows_kept = |level: usize| {
        let radius = (SHORTEST_REACH << level) + sample.differencing.degree();
        2 * radius * (1 + sample.gaps.len())
    };
    let pays = |level: &usize| MIN_SAVING * rows_kept(*level) <= sample.n;
    if sample.k() == 1 && sample.columns.len() <= MAX_COLUMNS {
        (0..LEVELS).take_while(pays).count()
    } else {
        0
    }
}

impl Condensed {
    pub fn new(sample: &Sample, level: usize) -> Result<Self> {
        let reach = SHORTEST_REACH << level;
        let kept = kept_rows(sample, reach + sample.differencing.degree());
        let (short, mut sums) = (sample.select(&kept), Vec::<Vec<f64>>::new());
        let removed = sample.n - short.n;
        let pair = |i: usize| [&sample.columns[i][..sample.n], &short.columns[i][..short.n]];
        let is_level = |i: usize| !any(pair(i)[0], |value| value != sample.columns[i][0]);
        let is_level: Vec<bool> = (0..sample.columns.len()).map(is_level).collect();
        let lost = |[whole, part]: [&[f64]; 2]| -> Result<Vec<f64>> {
            let mut lost = two_sided_sums(whole, reach)?;
            add_scaled(&mut lost, -1.0, &two_sided_sums(part, reach)?);
            Ok(lost)
        };
        let lost_beside_level = |level: usize, [whole, part]: [&[f64]; 2]| {
            let product = dot(pair(level)[0], whole) - dot(pair(level)[1], part);
            Vec::from_iter((0..reach).map(|lag| if lag == 0 { product } else { 2.0 * product }))
        };
        for i in 0..sample.columns.len() {
            let own = if is_level[i] { lost_beside_level(i, pair(i)) } else { lost(pair(i))? };
            for j in 0..i {
                sums.push(match (is_level[i], is_level[j]) {
                    (true, _) => lost_beside_level(i, pair(j)),
                    (_, true) => lost_beside_level(j, pair(i)),
                    _ => {
                        // 2 a b = (a + b)^2 - a^2 - b^2
                        let both = [0, 1].map(|part| {
                            Vec::from_iter(pair(i)[part].iter().zip(pair(j)[part]).map(|(a, b)| a + b))
                        });
                        let (both, other) = (lost([&both[0], &both[1]])?, &sums[triangle_place(j, j)]);
                        (0..reach).map(|lag| 0.5 * (both[lag] - own[lag] - other[lag])).collect()
                    }
                });
            }
            sums.push(own);
        }
        Ok(Self { short, removed, sums })
    }
}

/// The rows within `radius` of an end or a gap.
fn kept_rows(sample: &Sample, radius: usize) -> Vec<Range<usize>> {
    let mut kept: Vec<Range<usize>> = Vec::new();
    for centre in [0].iter().chain(&sample.gaps).chain([&sample.n]) {
        let rows = centre.saturating_sub(radius)..sample.n.min(centre + radius + 1);
        match kept.last_mut() {
            Some(last) if last.end >= rows.start => last.end = rows.end,
            _ => kept.push(rows),
        }
    }
    kept
}

fn two_sided_sums(x: &[f64], count: usize) -> Result<Vec<f64>> {
    let mut sums = plain_lag_sums(x, count - 1)?;
    sums[1..].iter_mut().for_each(|sum| *sum *= 2.0);
    Ok(sums)
}

/// What the rows that were cut out add to the likelihood of one model.
#[derive(Default)]
pub struct Interior {
    /// A unit impulse. Its `weighted` is `kappa`.
    impulse: Pass,
    scratch: Pass,
}

impl Interior {
    /// The first of `levels` whose reach this model's response dies away in.
    pub fn level(&mut self, model: &Model, levels: usize) -> Option<usize> {
        let memory = model.ar.degree() + model.ma.degree() + 1;
        (0..levels).filter(|level| SHORTEST_REACH << level >= 2 * memory).find(|level| {
            let reach = SHORTEST_REACH << level;
            self.impulse.apply_ma(&model.ma, &[1.0], reach);
            self.impulse.x[reach - memory..].iter().all(|value| value.abs() < NEGLIGIBLE)
        })
    }

    /// Completes what was found on the short sample, whose last columns are the whole one's.
    /// `None` if rounding errors would spoil that. It follows [`level`](Self::level).
    pub fn add(&mut self, condensed: &Condensed, model: &Model, mut found: Whitened) -> Option<Whitened> {
        let (variance, columns) = (model.noise_cov[(0, 0)], condensed.short.columns.len());
        self.impulse.weigh_in_the_interior(model);
        let (kappa, first) = (&self.impulse.weighted, found.gram.rows() - columns);
        let added =
            Matrix::from_fn(columns, columns, |i, j| dot(kappa, &condensed.sums[triangle_place(i, j)]));
        let (series, total) = (&condensed.sums[condensed.sums.len() - 1], added[(columns - 1, columns - 1)]);
        if kappa[0] * series[0] > MAX_CANCELLATION * total {
            return None;
        }
        (0..columns).for_each(|i| {
            add_scaled(&mut found.gram.row_mut(first + i)[first..], 1.0 / variance, added.row(i))
        });
        found.log_det += condensed.removed as f64 * variance.ln();
        found.count += condensed.removed;
        Some(found)
    }

    /// Adds the gradient of what [`add`](Self::add) added, among `all` columns.
    pub fn add_gradient(
        &mut self,
        condensed: &Condensed,
        model: &Model,
        terms: &[Term],
        all: usize,
        gradient: &mut Model,
    ) {
        let (variance, reach) = (model.noise_cov[(0, 0)], self.impulse.x.len());
        let mut sums = vec![0.0; reach];
        for term in terms {
            let shares = term.combination.get(all - condensed.short.columns.len()..).unwrap_or_default();
            for (i, a) in shares.iter().enumerate() {
                for (j, b) in shares.iter().enumerate() {
                    add_scaled(
                        &mut sums,
                        term.weight * a * b / variance,
                        &condensed.sums[triangle_place(i, j)],
                    );
                }
            }
        }
        gradient.noise_cov[(0, 0)] +=
            (condensed.removed as f64 - dot(&self.impulse.weighted, &sums)) / variance;
        self.scratch.apply_ma(&model.ma, &sums, reach);
        self.scratch.weigh_in_the_interior(model);
        self.impulse.add_gradient(1.0, &self.scratch, gradient);
        self.scratch.add_gradient(1.0, &self.impulse, gradient);
    }
}
