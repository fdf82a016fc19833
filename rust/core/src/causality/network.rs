//! The F test of every ordered pair of series, from one factor.

use super::compare::places;
use super::{Comparison, Outcome, Question};
use crate::linalg::vector::{dot, norm};
use crate::linalg::{self, Matrix};
use crate::moments::{Factor, Regression};
use crate::var::Layout;
use crate::{Result, exec};

/// `[effect][cause]`. The diagonal tests a series' own lags.
pub struct Network {
    pub statistic: Matrix,
    pub pvalue: Matrix,
    pub magnitude: Matrix,
    pub residual_df: usize,
}

impl Network {
    /// `gains_from(cause)` gives, for each effect, the squared error that the cause saves over that which is left.
    fn new(
        layout: &Layout,
        residual_df: usize,
        flops: usize,
        gains_from: impl Fn(usize) -> Result<Vec<f64>> + Sync,
    ) -> Result<Self> {
        let (k, lags) = (layout.k, layout.lags);
        let columns = exec::map(0..k, k * (flops + 20_000 * k), |cause| {
            let test = |gain: f64| {
                (Outcome::f(gain * residual_df as f64 / lags as f64, lags, residual_df as f64), gain.ln_1p())
            };
            Ok(gains_from(cause)?.into_iter().map(test).collect::<Vec<_>>())
        })?;
        let table = |entry: fn(&(Outcome, f64)) -> f64| {
            Matrix::from_fn(k, k, |effect, cause| entry(&columns[cause][effect]))
        };
        Ok(Self {
            statistic: table(|t| t.0.statistic),
            pvalue: table(|t| t.0.pvalue),
            magnitude: table(|t| t.1),
            residual_df,
        })
    }
}

/// Each pair given all other series, from a factor of full rank.
///
/// Dropping a cause costs `b' V^-1 b`, where `V` is its block of `(X' X)^-1`.
pub fn conditional_network(layout: &Layout, factor: &Factor) -> Result<Network> {
    let (k, lags, regressors) = (layout.k, layout.lags, layout.regressors());
    let regression = Regression { factor, regressors };
    let (coefficients, inverse) = exec::join(
        k * regressors * regressors,
        || regression.coefficients(),
        || regression.regressor_root().invert_lower(),
    )?;
    let left: Vec<f64> = layout.variables_at(0).map(|i| norm(&factor.lower.row(i)[regressors..])).collect();
    Network::new(layout, regression.residual_df(), 20 * regressors * lags * lags, |cause| {
        let variables = places(layout, &[cause], 1..=lags);
        let root = linalg::compress(Matrix::from_fn(lags, regressors, |lag, i| inverse[(i, variables[lag])]));
        let mut slopes =
            Matrix::from_fn(lags, k, |lag, effect| coefficients[(effect, 1 + variables[lag])] / left[effect]);
        root.view().solve_lower(slopes.view_mut());
        Ok(slopes.column_norms().iter().map(|length| length * length).collect())
    })
}

/// Each pair on its own. The whole set of series may be collinear, or outnumber the rows.
///
/// Each series' lags, and then its present, are made orthonormal. One product gives the cosines between
/// all of those, and a pair needs only a `lags x lags` Cholesky factor.
pub fn pairwise_network(layout: &Layout, factor: &Factor) -> Result<Network> {
    let (k, lags, outside) = (layout.k, layout.lags, layout.outside());
    let compare = |cause: usize, effect: usize| {
        let own_lags = if cause == effect { 0 } else { lags };
        let question = Question {
            causes: vec![cause],
            effects: vec![effect],
            given: Vec::new(),
            own_lags,
            cause_lags: lags,
            extra_lags: 0,
        };
        Comparison::new(layout, factor, &question)
    };
    let own = exec::map(0..k, k * 20 * factor.size() * lags * lags, |series| compare(series, series))?;
    let residual_df = compare(0, 1)?.residual_df() as usize;

    let (block, width) = (lags + 1, factor.size() - outside);
    let (mut basis, mut rounding) = (Matrix::zeros(k * block, width), Vec::new());
    for (series, own) in own.iter().enumerate() {
        let mut rows =
            factor.lower.select_rows(&own.variables[outside..]).into_block(0..block, outside..factor.size());
        let root = &own.factor.lower;
        root.block(outside..outside + block, outside..outside + block).solve_lower(rows.view_mut());
        basis.block_mut(series * block..(series + 1) * block, 0..width).assign(rows.view());
        rounding.push(
            (outside..outside + block)
                .map(|i| f64::EPSILON * norm(root.row(i)) / root[(i, i)])
                .fold(0.0, f64::max),
        );
    }
    let cosines = basis.view().gram();
    Network::new(layout, residual_df, k * (20_000 + 10 * lags.pow(3)), |cause| {
        let gain = |effect: usize| match effect == cause {
            true => Ok(own[cause].trace()),
            false => gain_from_cosines(&cosines, lags, (cause, effect), rounding[cause] + rounding[effect])
                .map_or_else(|| Ok(compare(cause, effect)?.trace()), Ok),
        };
        (0..k).map(gain).collect()
    })
}

/// `None` if the two series are so alike that `rounding` in the cosines would show.
fn gain_from_cosines(
    cosines: &Matrix,
    lags: usize,
    (cause, effect): (usize, usize),
    rounding: f64,
) -> Option<f64> {
    let with_effect = |lag: usize| &cosines.row(cause * (lags + 1) + lag)[effect * (lags + 1)..][..=lags];
    let overlap = |i, j| with_effect(i)[..lags].iter().zip(with_effect(j)).map(|(a, b)| a * b).sum::<f64>();
    let unshared =
        Matrix::from_fn(lags, lags, |i, j| if j <= i { f64::from(i == j) - overlap(i, j) } else { 0.0 });
    let root = linalg::semidefinite_root(&unshared);
    let mut news: Vec<f64> = (0..lags).map(|lag| with_effect(lag)[lags]).collect();
    root.forward_substitute(&mut news);
    let share = dot(&news, &news);
    let margin = root.diagonal().fold(1.0, f64::min).powi(2) * (1.0 - share);
    (rounding < 1e-9 * margin).then(|| share / (1.0 - share))
}
