//! The recursion `x[t] -= sum c[l] x[t - l]` for one series.
//!
//! Each step waits for the one before, so the last two values stay in registers and enter last:
//! a step then takes the time of one multiply-add, with the longer lags worked in its shadow.

use std::cell::Cell;

use crate::linalg::vector::vectorized;

pub fn recurse<const BACKWARD: bool>(lags: &[usize], values: &[f64], x: &mut [f64]) {
    let near_count = lags.iter().take_while(|&&lag| lag <= 2).count();
    let mut near = Near::default();
    for (lag, value) in lags[..near_count].iter().zip(values) {
        near.weights[lag - 1] = -value;
    }
    let (lags, values) = (&lags[near_count..], &values[near_count..]);
    let x = Cell::from_mut(x).as_slice_of_cells();
    vectorized(
        #[inline(always)]
        || {
            // Each far lag joins in once it reaches into the series.
            let mut start = 0;
            for active in 0..=lags.len() {
                let end = lags.get(active).map_or(x.len(), |&lag| lag.min(x.len()));
                let (lags, values, steps) = (&lags[..active], &values[..active], start..end);
                match active {
                    _ if steps.is_empty() => {}
                    0 => run::<BACKWARD, 0>(&mut near, lags, values, x, steps),
                    1 => run::<BACKWARD, 1>(&mut near, lags, values, x, steps),
                    2 => run::<BACKWARD, 2>(&mut near, lags, values, x, steps),
                    3 => run::<BACKWARD, 3>(&mut near, lags, values, x, steps),
                    4 => run::<BACKWARD, 4>(&mut near, lags, values, x, steps),
                    5 => run::<BACKWARD, 5>(&mut near, lags, values, x, steps),
                    6 => run::<BACKWARD, 6>(&mut near, lags, values, x, steps),
                    _ => run_any::<BACKWARD>(&mut near, lags, values, x, steps),
                }
                start = end;
            }
        },
    );
}

/// Lags 1 and 2.
#[derive(Default)]
struct Near {
    weights: [f64; 2],
    previous: [f64; 2],
}

impl Near {
    #[inline(always)]
    fn step(&mut self, rest: f64) -> f64 {
        let rest = self.weights[1].mul_add(self.previous[1], rest);
        self.previous = [self.weights[0].mul_add(self.previous[0], rest), self.previous[0]];
        self.previous[0]
    }
}

type Steps = std::ops::Range<usize>;

#[inline(always)]
fn run<const BACKWARD: bool, const FAR: usize>(
    near: &mut Near,
    lags: &[usize],
    values: &[f64],
    x: &[Cell<f64>],
    steps: Steps,
) {
    let len = steps.len();
    let window =
        |lag: usize| &x[if BACKWARD { x.len() - steps.end + lag } else { steps.start - lag }..][..len];
    let (present, mut far) = (window(0), [(0.0, window(0)); FAR]);
    for i in 0..FAR {
        far[i] = (-values[i], window(lags[i]));
    }
    for step in 0..len {
        let t = if BACKWARD { len - 1 - step } else { step };
        let mut rest = present[t].get();
        for (weight, past) in far.iter().rev() {
            rest = weight.mul_add(past[t].get(), rest);
        }
        present[t].set(near.step(rest));
    }
}

#[inline(always)]
fn run_any<const BACKWARD: bool>(
    near: &mut Near,
    lags: &[usize],
    values: &[f64],
    x: &[Cell<f64>],
    steps: Steps,
) {
    let at = |step: usize| &x[if BACKWARD { x.len() - 1 - step } else { step }];
    for step in steps {
        let mut rest = at(step).get();
        for (lag, value) in lags.iter().zip(values).rev() {
            rest = (-value).mul_add(at(step - lag).get(), rest);
        }
        at(step).set(near.step(rest));
    }
}
