//! The sums behind a correlogram: `S[h][i][j] = sum_t z_i[t] z_j[t-h]` over all observed pairs.

use super::scan::Rescaling;
use super::tiles::{MAX_LANES, own_products};
use super::window::Window;
use super::{Summary, fourier, kernel};
use crate::rows::Rows;
use crate::{Result, limits};

/// `S` for lags `0..=nlags`, where `z = (y - mean) * gain` by each column's summary.
pub fn lag_sums(rows: Rows, summaries: &[Summary], nlags: usize) -> Result<Vec<f64>> {
    let (means, gains) = summaries.iter().map(|summary| (summary.mean, summary.gain())).unzip();
    window_sums(&Window::new(&[rows], means, gains), rows.n(), nlags)
}

/// `sum_t x[t] x[t-h]` for lags `0..=nlags`, of a series of about unit size that has no gaps.
pub fn plain_lag_sums(x: &[f64], nlags: usize) -> Result<Vec<f64>> {
    window_sums(&Window::new(&[Rows::single(x)], vec![0.0], vec![1.0]), x.len(), nlags)
}

/// How many series [`own_lag_sums`] takes.
pub const TOGETHER: usize = MAX_LANES;

/// The diagonals of `S`, as `[h][series]`, for short series that are vectorised across.
pub fn own_lag_sums(rows: Rows, summaries: &[Summary], nlags: usize) -> Vec<[f64; TOGETHER]> {
    let (means, gains) = summaries.iter().map(|summary| (summary.mean, summary.gain())).unzip();
    let mut sums = vec![[0.0; TOGETHER]; (nlags + 1).next_multiple_of(8)];
    let length = (sums.len() + rows.n().next_multiple_of(4)) * TOGETHER;
    let mut buffer = vec![0.0; length + TOGETHER];
    let aligned = buffer.as_ptr().align_offset(8 * TOGETHER).min(TOGETHER);
    let z = &mut buffer[aligned..][..length];
    Rescaling::new(means, gains).apply(
        rows.values(),
        &mut z[sums.len() * TOGETHER..][..rows.values().len()],
        0.0,
    );
    own_products(z.as_chunks().0, &mut sums);
    sums.truncate(nlags + 1);
    sums
}

/// How many observed pairs each entry of `S` has.
pub fn pair_counts(rows: Rows, nlags: usize) -> Result<Vec<f64>> {
    let (k, observed) = (rows.k(), rows.values().iter().map(|value| f64::from(!value.is_nan())));
    let observed: Vec<f64> = observed.collect();
    let counts =
        window_sums(&Window::new(&[Rows::new(&observed, k)], vec![0.0; k], vec![1.0; k]), rows.n(), nlags)?;
    Ok(counts.into_iter().map(f64::round).collect())
}

fn window_sums(window: &Window, n: usize, nlags: usize) -> Result<Vec<f64>> {
    let k = window.width();
    let size = limits::array_size("the correlations", &[nlags + 1, k, k])?;
    let cross = if fourier::pays(n, k, nlags) {
        fourier::products(window, n, nlags)?
    } else {
        kernel::products(window, std::slice::from_ref(&(0..n)), nlags, false)?.cross
    };
    if k == 1 {
        let mut sums = cross.into_vec();
        sums.reverse();
        return Ok(sums);
    }
    let mut sums = Vec::with_capacity(size);
    for slot in (0..=nlags).rev() {
        (0..k).for_each(|i| sums.extend_from_slice(&cross.row(i)[slot * k..][..k]));
    }
    Ok(sums)
}
