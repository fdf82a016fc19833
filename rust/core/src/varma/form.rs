//! The shape of a model: a table of coefficients with a row for each equation, and which are free.
//!
//! The columns are the constant, the regressors, the echelon form's lag 0, and then each factor's lags.

use std::ops::Range;

use crate::likelihood::Polynomial;

/// One of the four lag polynomials.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Factor {
    Ar,
    Ma,
    SeasonalAr,
    SeasonalMa,
}

impl Factor {
    pub const ALL: [Self; 4] = [Self::Ar, Self::Ma, Self::SeasonalAr, Self::SeasonalMa];
    pub const AR_SIDE: [Self; 2] = [Self::Ar, Self::SeasonalAr];
    pub const MA_SIDE: [Self; 2] = [Self::Ma, Self::SeasonalMa];

    pub fn is_ma(self) -> bool {
        Self::MA_SIDE.contains(&self)
    }

    /// What turns a coefficient into the polynomial's term.
    pub fn sign(self) -> f64 {
        if self.is_ma() { 1.0 } else { -1.0 }
    }
}

#[derive(Debug, Clone)]
pub struct Form {
    pub k: usize,
    /// The number of regressors.
    pub exog: usize,
    /// `p`, `q`, and the seasonal `P` and `Q`.
    pub orders: [usize; 4],
    pub period: usize,
    /// Whether `lead (y[t] - e[t])` enters the equation, with a strictly lower-triangular `lead`.
    pub echelon: bool,
    /// Whether the likelihood is conditional on a past of zero errors.
    pub conditional: bool,
    /// The table, row by row: false where a coefficient is held at zero.
    pub mask: Vec<bool>,
}

impl Form {
    /// A VARMA(p, q) with every coefficient free, for the exact likelihood.
    pub fn full(k: usize, exog: usize, (p, q): (usize, usize), has_constant: bool) -> Self {
        let terms = 1 + exog + k * (p + q);
        let mask = (0..k * terms).map(|cell| has_constant || cell % terms > 0).collect();
        Self { k, exog, orders: [p, q, 0, 0], period: 1, echelon: false, conditional: false, mask }
    }

    /// The form without the last regular lag of each side, if both have one and no lag 0 ties them together.
    pub fn without_last_lags(&self) -> Option<Self> {
        let [p, q, seasonal_p, seasonal_q] = self.orders;
        let orders = [p.checked_sub(1)?, q.checked_sub(1)?, seasonal_p, seasonal_q];
        let dropped =
            [Factor::Ar, Factor::Ma].map(|factor| self.columns(factor).end).map(|end| end - self.k..end);
        let kept = (0..self.mask.len())
            .filter(|cell| !dropped.iter().any(|last| last.contains(&(cell % self.terms()))));
        (!self.echelon).then(|| Self {
            orders,
            mask: kept.map(|cell| self.mask[cell]).collect(),
            ..self.clone()
        })
    }

    pub fn has_constant(&self) -> bool {
        self.mask[0]
    }

    /// The number of columns.
    pub fn terms(&self) -> usize {
        self.columns(Factor::SeasonalMa).end
    }

    pub fn is_free(&self, equation: usize, column: usize) -> bool {
        self.mask[equation * self.terms() + column]
    }

    /// The free coefficients and the noise covariance's entries.
    pub fn npar(&self) -> usize {
        self.mask.iter().filter(|&&free| free).count() + self.k * (self.k + 1) / 2
    }

    pub fn lead_columns(&self) -> Range<usize> {
        1 + self.exog..1 + self.exog + if self.echelon { self.k } else { 0 }
    }

    pub fn columns(&self, factor: Factor) -> Range<usize> {
        let first = self.lead_columns().end + self.k * self.orders[..factor as usize].iter().sum::<usize>();
        first..first + self.k * self.orders[factor as usize]
    }

    /// The series that a column multiplies, or `k` plus the regressor. The constant has none.
    pub fn cause(&self, column: usize) -> Option<usize> {
        (1..self.terms()).contains(&column).then(|| match column.checked_sub(self.lead_columns().start) {
            None => self.k + column - 1,
            Some(among_lags) => among_lags % self.k,
        })
    }

    /// The factor's lags, with zero values.
    pub fn polynomial(&self, factor: Factor) -> Polynomial {
        let spacing = if matches!(factor, Factor::Ar | Factor::Ma) { 1 } else { self.period };
        Polynomial::spaced(self.k, self.orders[factor as usize], spacing)
    }

    /// The longest AR lag and the longest MA lag, with the seasonal factors multiplied out.
    pub fn degrees(&self) -> (usize, usize) {
        let [p, q, seasonal_p, seasonal_q] = self.orders;
        (p + self.period * seasonal_p, q + self.period * seasonal_q)
    }

    /// Whether the factor's invertible twin has this form too, and the same likelihood.
    ///
    /// The twin keeps each row's degree, but no other zeros, and its factor must stand next to the noise.
    pub fn has_twin(&self, factor: Factor) -> bool {
        let next_to_noise = factor == Factor::SeasonalMa || self.orders[3] == 0 || self.k == 1;
        let free_up_to_a_lag = |equation: usize| {
            let row = &self.mask[equation * self.terms()..][self.columns(factor)];
            let free = row.iter().take_while(|&&free| free).count();
            free % self.k == 0 && !row[free..].contains(&true)
        };
        factor.is_ma() && !self.conditional && next_to_noise && (0..self.k).all(free_up_to_a_lag)
    }
}
