//! Seasonal-trend decomposition by loess (Cleveland, Cleveland, McRae and Terpenning 1990).
//!
//! The settings are those behind R's `forecast::nsdiffs`: a locally constant season over 11 cycles, locally
//! linear trends, two passes and no robustness weights. The cost is `O(n)` at any period.

use crate::linalg::vector::dot;

const SEASONAL_WINDOW: usize = 11;
const PASSES: usize = 2;

/// The trend and the season of a complete series that has more than two periods.
pub fn decompose(y: &[f64], period: usize) -> (Vec<f64>, Vec<f64>) {
    let n = y.len();
    let trend_window = (1.5 * period as f64 / (1.0 - 1.5 / SEASONAL_WINDOW as f64)).ceil() as usize;
    let (trend_smoother, low_pass) = (Loess::new(n, trend_window | 1, true), Loess::new(n, period | 1, true));
    let cycles = CycleSmoother::new(n, period);
    let less = |part: &[f64]| y.iter().zip(part).map(|(y, part)| y - part).collect::<Vec<f64>>();
    let (mut trend, mut season) = (vec![0.0; n], vec![0.0; n]);
    for _ in 0..PASSES {
        let cyclical = cycles.smooth(&less(&trend));
        let averaged = [period, period, 3].into_iter().fold(cyclical.clone(), moving_average);
        low_pass.smooth(&averaged, &mut season);
        season.iter_mut().zip(&cyclical[period..]).for_each(|(low, cyclical)| *low = cyclical - *low);
        trend_smoother.smooth(&less(&season), &mut trend);
    }
    (trend, season)
}

fn moving_average(mut values: Vec<f64>, width: usize) -> Vec<f64> {
    let (count, share) = (values.len() + 1 - width, 1.0 / width as f64);
    let mut sum: f64 = values[..width - 1].iter().sum();
    for t in 0..count {
        let (entering, leaving) = (values[t + width - 1], values[t]);
        values[t] = (sum + entering) * share;
        sum += entering - leaving;
    }
    values.truncate(count);
    values
}

/// Smooths each phase of the season across the cycles, and carries it one cycle past both ends.
struct CycleSmoother {
    period: usize,
    /// For the phases that the last, partial cycle lacks, and for those that it has.
    by_length: [(Loess, [Kernel; 2]); 2],
}

impl CycleSmoother {
    fn new(n: usize, period: usize) -> Self {
        let for_length = |count: usize| {
            let beyond = [-1.0, count as f64].map(|at| Kernel::new(count, SEASONAL_WINDOW, at, false));
            (Loess::new(count, SEASONAL_WINDOW, false), beyond)
        };
        Self { period, by_length: [n / period, n / period + 1].map(for_length) }
    }

    fn smooth(&self, y: &[f64]) -> Vec<f64> {
        let period = self.period;
        let (mut out, mut phase_values, mut smoothed) = (vec![0.0; y.len() + 2 * period], vec![], vec![]);
        for phase in 0..period {
            let (loess, [before, after]) = &self.by_length[usize::from(phase < y.len() % period)];
            phase_values.clear();
            phase_values.extend(y[phase..].iter().step_by(period));
            let count = phase_values.len();
            smoothed.resize(count + 2, 0.0);
            loess.smooth(&phase_values, &mut smoothed[1..=count]);
            (smoothed[0], smoothed[count + 1]) = (before.apply(&phase_values), after.apply(&phase_values));
            out[phase..].iter_mut().step_by(period).zip(&smoothed).for_each(|(out, value)| *out = *value);
        }
        out
    }
}

/// The weights by which a local fit at one place depends on the values from `start` on.
struct Kernel {
    start: usize,
    weights: Vec<f64>,
}

impl Kernel {
    fn new(n: usize, window: usize, at: f64, linear: bool) -> Self {
        let width = window.min(n);
        let start = (at as usize).saturating_sub(window / 2).min(n - width);
        let offset = |i: usize| (start + i) as f64 - at;
        let scale = 1.0 / ((-offset(0)).max(offset(width - 1)) + ((window - width) / 2) as f64);
        let tricube = |i| (1.0 - (offset(i).abs() * scale).powi(3)).powi(3);
        let mut weights: Vec<f64> = (0..width).map(tricube).collect();
        let [total, first, second] = weights.iter().enumerate().fold([0.0; 3], |[a, b, c], (i, weight)| {
            [a + weight, b + weight * offset(i), c + weight * offset(i) * offset(i)]
        });
        let (share, center) = (1.0 / total, first / total);
        let variance = second * share - center * center;
        let tilt = if linear && variance > 1e-9 { -center / variance } else { 0.0 };
        for (i, weight) in weights.iter_mut().enumerate() {
            *weight *= share * (1.0 + tilt * (offset(i) - center));
        }
        Self { start, weights }
    }

    fn apply(&self, y: &[f64]) -> f64 {
        dot(&self.weights, &y[self.start..])
    }
}

/// A loess smoother for series of one length. It fits at ten places a window and joins them by lines.
struct Loess {
    /// Each place, with its kernel unless that is the centred one.
    places: Vec<(usize, Option<Kernel>)>,
    centred: Kernel,
}

impl Loess {
    fn new(n: usize, window: usize, linear: bool) -> Self {
        let (half, kernel) = (window / 2, |at: usize| Kernel::new(n, window, at as f64, linear));
        let places = (0..n - 1).step_by(window.div_ceil(10)).chain([n - 1]);
        let places = places.map(|at| (at, (at < half || at + half >= n).then(|| kernel(at)))).collect();
        Self { places, centred: kernel(half.min(n - 1)) }
    }

    fn smooth(&self, y: &[f64], out: &mut [f64]) {
        let (centred, mut previous) = (&self.centred.weights, 0);
        for &(at, ref kernel) in &self.places {
            out[at] = match kernel {
                Some(kernel) => kernel.apply(y),
                None => dot(centred, &y[at - centred.len() / 2..]),
            };
            let slope = (out[at] - out[previous]) / (at - previous) as f64;
            for t in previous + 1..at {
                out[t] = out[t - 1] + slope;
            }
            previous = at;
        }
    }
}
