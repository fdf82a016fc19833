//! The logarithm of a product of many positive numbers, at the cost of a multiplication each.

/// A factor that is not positive and finite leaves a value that is not finite.
pub struct LogProduct {
    log: f64,
    pending: f64,
}

impl Default for LogProduct {
    fn default() -> Self {
        Self { log: 0.0, pending: 1.0 }
    }
}

impl LogProduct {
    #[inline(always)]
    pub fn include(&mut self, factor: f64) {
        let product = self.pending * factor;
        if (1e-150..1e150).contains(&product) {
            self.pending = product;
        } else {
            (self.log, self.pending) = (self.log + log_of_both(self.pending, factor), 1.0);
        }
    }

    pub fn value(&self) -> f64 {
        self.log + self.pending.ln()
    }
}

/// Cold, so that the caller's loop saves its registers only on the way here.
#[cold]
fn log_of_both(a: f64, b: f64) -> f64 {
    a.ln() + b.ln()
}
