//! The logarithm of a product of many positive numbers, at the cost of a multiplication each.

const FRACTION_BITS: u32 = 52;
/// The exponent field of 1.
const BIAS: u64 = 1023;

/// The product is `rest 2^exponent`. A factor that is not positive and finite leaves a value that is not finite.
pub struct LogProduct {
    exponent: i64,
    rest: f64,
}

impl Default for LogProduct {
    fn default() -> Self {
        Self { exponent: 0, rest: 1.0 }
    }
}

impl LogProduct {
    /// It calls nothing, so the caller's loop keeps its sums in registers.
    #[inline(always)]
    pub fn include(&mut self, factor: f64) {
        let product = self.rest * factor;
        if (BIAS - 500..BIAS + 500).contains(&(product.to_bits() >> FRACTION_BITS)) {
            self.rest = product;
        } else {
            rarely();
            let (rest, factor) = (split(self.rest), split(factor));
            (self.rest, self.exponent) = (rest.0 * factor.0, self.exponent + rest.1 + factor.1);
        }
    }

    pub fn value(&self) -> f64 {
        self.exponent as f64 * std::f64::consts::LN_2 + self.rest.ln()
    }
}

/// `(fraction, exponent)` with `x = fraction 2^exponent`. The fraction of a negative `x` is NaN.
#[inline(always)]
fn split(x: f64) -> (f64, i64) {
    match x.to_bits() >> FRACTION_BITS {
        field @ 1..2047 => {
            (f64::from_bits(x.to_bits() ^ (field ^ BIAS) << FRACTION_BITS), field as i64 - BIAS as i64)
        }
        _ => (if x < 0.0 { f64::NAN } else { x }, 0),
    }
}

/// Keeps a branch a branch, and so out of the loop's critical path.
#[cold]
#[inline(always)]
fn rarely() {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    fn log_product(factors: &[f64]) -> f64 {
        let mut product = LogProduct::default();
        factors.iter().for_each(|&factor| product.include(factor));
        product.value()
    }

    #[test]
    fn factors_of_any_size_give_the_sum_of_their_logarithms() {
        let factors = [3.0, 1e140, 1e300, 1e-140, 1e-300, 1e-300, 0.7, 1e-310, 1e200];
        assert_close(&[log_product(&factors)], &[factors.iter().map(|factor| factor.ln()).sum()], 1e-14);
        for bad in [0.0, -1.0, f64::INFINITY, f64::NAN] {
            assert!(!log_product(&[2.0, bad, bad, 2.0]).is_finite());
        }
    }
}
