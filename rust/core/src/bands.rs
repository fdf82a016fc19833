//! Exact equal-tailed intervals of many draws of a table, in bounded memory.
//!
//! Draws are made a batch at a time. Each cell then keeps only the values that can still be one of
//! its two quantiles: about `(1 - level) draws` of them.

use std::ops::Range;

use crate::exec::{self, Progress};
use crate::rows::transpose;
use crate::{Result, limits};

/// About this many values of fresh draws are held at once.
const BATCH_VALUES: usize = 1 << 22;
/// Cells are sorted in groups of this many.
const GROUP: usize = 32;

pub struct Bands {
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
}

pub struct Plan {
    pub draws: usize,
    /// The number of values in one draw.
    pub cells: usize,
    pub level: f64,
    /// How many draws one task makes.
    pub together: usize,
    /// The rough cost of one draw.
    pub flops: usize,
}

/// The quantiles `(1 -+ level) / 2` of each cell, interpolated linearly between order statistics.
///
/// `draw` returns the finite tables of the draws with the given numbers, end to end.
pub fn bands(plan: &Plan, draw: impl Fn(Range<usize>) -> Result<Vec<f64>> + Sync) -> Result<Bands> {
    let rank = (plan.draws - 1) as f64 * (1.0 - plan.level) / 2.0;
    let tail = (rank as usize + 2).min(plan.draws);
    let batch = (BATCH_VALUES / plan.cells).max(16).next_multiple_of(plan.together);
    limits::array_size("the draws", &[plan.draws])?;
    limits::array_size("the draws behind the bands", &[plan.cells, plan.draws.min(2 * tail + batch)])?;
    let progress = Progress::start(plan.draws);
    let mut kept = vec![Vec::new(); plan.cells];
    for numbers in exec::chunks(0..plan.draws, batch) {
        let (count, flops) = (numbers.len(), plan.flops.saturating_mul(numbers.len()));
        let tables = exec::map(exec::chunks(numbers, plan.together), flops, |numbers| {
            draw(numbers.clone()).inspect(|_| progress.advance(numbers.len()))
        })?;
        exec::for_each(kept.chunks_mut(GROUP).enumerate(), 200 * count * plan.cells, |(group, kept)| {
            let (mut fresh, mut next) = (vec![0.0; kept.len() * count], 0);
            for table in &tables {
                let shape = (table.len() / plan.cells, kept.len());
                transpose(&table[group * GROUP..], plan.cells, shape, &mut fresh[next..], count);
                next += shape.0;
            }
            kept.iter_mut().zip(fresh.chunks(count)).for_each(|(kept, fresh)| keep_tails(kept, fresh, tail));
            Ok(())
        })?;
    }
    let between = |a: f64, b: f64| a + rank.fract() * (b - a);
    let (near, next) = (rank as usize, (rank as usize + 1).min(plan.draws - 1));
    let quantiles = |mut values: Vec<f64>| {
        values.sort_unstable_by(f64::total_cmp);
        let last = values.len() - 1;
        (between(values[near], values[next]), between(values[last - near], values[last - next]))
    };
    let (lower, upper) = kept.into_iter().map(quantiles).unzip();
    Ok(Bands { lower, upper })
}

/// Leaves in `kept` the `tail` smallest and `tail` largest of its own values and the fresh ones.
fn keep_tails(kept: &mut Vec<f64>, fresh: &[f64], tail: usize) {
    let mut all = [kept, fresh].concat();
    let count = all.len();
    if count > 2 * tail {
        all.select_nth_unstable_by(tail, f64::total_cmp);
        all[tail..].select_nth_unstable_by(count - 2 * tail, f64::total_cmp);
        all.drain(tail..count - tail);
    }
    kept.clone_from(&all);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, normals};

    #[test]
    fn batches_give_the_quantiles_of_all_draws() {
        for (draws, cells) in [(1, 3), (2, 3), (101, 5), (70, 150_000)] {
            let plan = Plan { draws, cells, level: 0.83, together: 3, flops: 0 };
            let table = |number: usize| normals(number as u64, 5).repeat(cells.div_ceil(5))[..cells].to_vec();
            let got = bands(&plan, |numbers| Ok(numbers.flat_map(table).collect())).unwrap();
            let mut sorted: Vec<f64> = (0..draws).map(|number| table(number)[cells - 1]).collect();
            sorted.sort_by(f64::total_cmp);
            let quantile = |q: f64| {
                let rank = q * (draws - 1) as f64;
                sorted[rank as usize] * (1.0 - rank.fract()) + sorted[rank.ceil() as usize] * rank.fract()
            };
            assert_close(
                &[got.lower[cells - 1], got.upper[cells - 1]],
                &[quantile(0.085), quantile(0.915)],
                1e-12,
            );
        }
    }
}
