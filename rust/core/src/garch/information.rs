//! The information matrix and the scores' outer product. Both need each row's derivatives of `log h`,
//! which come from running one slightly moved filter per parameter, a block of rows at a time.

use super::Model;
use super::filter::Filter;
use super::law::Law;
use super::likelihood::Likelihood;
use crate::linalg::Matrix;
use crate::linalg::vector::{add_scaled, dot};
use crate::{Result, exec};

const BLOCK: usize = 512;
/// How far each parameter moves, relative to its size.
const STEP: f64 = 1e-7;

/// The expected Hessian of minus the log-likelihood. What `nu` does not share with `log h` is approximate.
pub fn information(likelihood: &Likelihood, params: &[f64]) -> Result<Matrix> {
    let (spec, law, last) = (likelihood.spec, Law::new(likelihood.model(params).nu), params.len() - 1);
    let ([by_mean, by_variance, shared], mut precisions) = (law.information(), 0.0);
    let mut information = outer_product(likelihood, params, |y, variances, slopes| {
        precisions +=
            y.iter().zip(variances).map(|(y, h)| if y.is_nan() { 0.0 } else { 1.0 / h }).sum::<f64>();
        if spec.student {
            let shares = y.iter().map(|y| if y.is_nan() { 0.0 } else { shared / by_variance });
            slopes.row_mut(last).iter_mut().zip(shares).for_each(|(slope, share)| *slope = share);
        }
    })?
    .scaled(by_variance);
    if spec.has_mean {
        information[(0, 0)] += by_mean * precisions;
    }
    if spec.student {
        // About `1 / nu`, this part is between 0.7 and 1.5 a row.
        information[(last, last)] += likelihood.nobs as f64 / law.nu.powi(4);
    }
    Ok(information)
}

/// The sum over the rows of each one's score times its transpose.
pub fn score_products(likelihood: &Likelihood, params: &[f64]) -> Result<Matrix> {
    let (spec, model) = (likelihood.spec, likelihood.model(params));
    let law = Law::new(model.nu);
    outer_product(likelihood, params, |y, variances, scores| {
        for (t, (y, variance)) in y.iter().zip(variances).enumerate().filter(|(_, (y, _))| !y.is_nan()) {
            let error = y - model.mean;
            let ratio = error * error / variance;
            let weight = law.weight(ratio);
            (0..params.len()).for_each(|i| scores[(i, t)] *= 0.5 * (weight * ratio - 1.0));
            if spec.has_mean {
                scores[(0, t)] += weight * error / variance;
            }
            if spec.student {
                scores[(params.len() - 1, t)] = -law.nu_slope(1.0, law.stretch(ratio).ln(), weight * ratio);
            }
        }
    })
}

/// The sum of `S S'` over the blocks. `S` starts as `d log h`, `[parameter][row]` and 0 in a gap, and
/// `adjust` then changes it given the block's values and variances.
fn outer_product(
    likelihood: &Likelihood,
    params: &[f64],
    mut adjust: impl FnMut(&[f64], &[f64], &mut Matrix),
) -> Result<Matrix> {
    let (size, model) = (params.len(), likelihood.model(params));
    let steps: Vec<f64> = params.iter().map(|value| STEP * value.abs().max(0.01)).collect();
    let move_one = |i: usize| {
        let mut params = params.to_vec();
        params[i] += steps[i];
        likelihood.model(&params)
    };
    let moved: Vec<Model> = (0..size - usize::from(likelihood.spec.student)).map(move_one).collect();
    let (mut base, mut filters) = (Filter::new(&model), moved.iter().map(Filter::new).collect::<Vec<_>>());
    let (mut total, mut variances) = (Matrix::zeros(size, size), [0.0; BLOCK]);
    for y in likelihood.y.chunks(BLOCK) {
        exec::checkpoint()?;
        let (variances, mut slopes) = (&mut variances[..y.len()], Matrix::zeros(size, y.len()));
        base.run(y, variances);
        let precisions: Vec<f64> =
            y.iter().zip(&*variances).map(|(y, h)| if y.is_nan() { 0.0 } else { 1.0 / h }).collect();
        for (i, filter) in filters.iter_mut().enumerate() {
            let (row, per_step) = (slopes.row_mut(i), 1.0 / steps[i]);
            filter.run(y, row);
            add_scaled(row, -1.0, variances);
            row.iter_mut().zip(&precisions).for_each(|(change, precision)| *change *= precision * per_step);
        }
        adjust(y, variances, &mut slopes);
        for i in 0..size {
            (0..=i).for_each(|j| total[(i, j)] += dot(slopes.row(i), slopes.row(j)));
        }
    }
    total.mirror_lower();
    Ok(total)
}
