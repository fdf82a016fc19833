//! A pair of polynomials, `ar` of degree `p` and `ma` of degree `q`, written as a state-space system.
//!
//! The weights of `ma(B)^-1 ar(B)` are `I`, then `max(p - q, 0)` free ones, and then `C F^j K` for
//! `j = 0, 1, ...`. With `O` the stack of `C, C F, ..., C F^(q-1)`, the terms of `ma` are `-C F^q O^-1` from
//! the last to the first, and `ar` is `ma` times the weights, up to lag `p`. The eigenvalues of `F` are the
//! inverse MA roots, whatever `C` and `K` are.
//!
//! A *system* is `F`, `C`, `K` and the free weights, end to end. *Terms* are `ar`'s and then `ma`'s, as in
//! [`Polynomial`](crate::likelihood::Polynomial).

use std::ops::Range;

use crate::Result;
use crate::linalg::{self, Matrix, View, multiply_add};

#[derive(Clone, Copy)]
pub struct Degrees {
    pub k: usize,
    pub p: usize,
    pub q: usize,
}

impl Degrees {
    /// The rows of `F`.
    pub fn states(self) -> usize {
        self.k * self.q
    }

    /// How many of the terms are `ar`'s.
    pub fn ar_terms(self) -> usize {
        self.p * self.k * self.k
    }

    /// The first row of `C K` in the stacked weights.
    fn tail(self) -> usize {
        self.k * (1 + self.p.saturating_sub(self.q))
    }

    /// The columns of `[ma[q] ... ma[1] I]`, and the rows of the stacked weights, whose product is `ar[lag]`.
    fn window(self, lag: usize) -> (Range<usize>, Range<usize>) {
        let (k, reach) = (self.k, lag.min(self.q));
        (k * (self.q - reach)..k * (self.q + 1), k * (lag - reach)..k * (lag + 1))
    }

    /// The columns of `ma[lag]` there.
    fn columns(self, lag: usize) -> Range<usize> {
        self.k * (self.q - lag)..self.k * (self.q - lag + 1)
    }

    fn block(self, terms: &[f64], index: usize) -> View<'_> {
        View::new(&terms[index * self.k * self.k..][..self.k * self.k], self.k, self.k)
    }

    /// `[ma[q] ... ma[1] I]`, with `lead` in place of the identity.
    fn wide_ma(self, terms: &[f64], lead: &Matrix) -> Matrix {
        let blocks = (self.p..self.p + self.q).rev().map(|index| self.block(terms, index));
        Matrix::side_by_side(&blocks.chain([lead.view()]).collect::<Vec<_>>())
    }

    /// A system with these terms, in the basis where `damping F` and `C` stack to orthonormal columns.
    ///
    /// `F` is then nearly normal. `None` if `damping F` is not stable.
    pub fn system(self, terms: &[f64], damping: f64) -> Result<Option<Vec<f64>>> {
        let (k, m, ma) = (self.k, self.states(), self.wide_ma(terms, &Matrix::identity(self.k)));
        let mut weights = Matrix::from_fn(self.tail() + m, k, |i, j| f64::from(i == j));
        for lag in 1..weights.rows() / k {
            let (columns, rows) = self.window(lag);
            let mut weight = ma.block(0..k, columns).times(weights.block(rows, 0..k)).scaled(-1.0);
            if lag <= self.p {
                weight.add_scaled(1.0, &self.block(terms, lag - 1).to_matrix());
            }
            weights.block_mut(lag * k..(lag + 1) * k, 0..k).assign(weight.view());
        }
        // In the companion form `O` is the identity.
        let companion =
            Matrix::from_fn(m, m, |i, j| if i + k < m { f64::from(j == i + k) } else { -ma[(i + k - m, j)] });
        let seen = Matrix::from_fn(m, m, |i, j| f64::from(i == j && i < k));
        let gramian = linalg::lyapunov(&companion.t().to_matrix().scaled(damping), seen)?;
        Ok(gramian.and_then(linalg::cholesky).map(|root| {
            let (inverse, gain) =
                (root.view().invert_lower(), weights.block(self.tail()..weights.rows(), 0..k));
            let transition = root.t().times(companion.view().times(inverse.t()).view());
            let (output, gain) = (inverse.t().block(0..k, 0..m).to_matrix(), root.t().times(gain));
            [transition.values(), output.values(), gain.values(), &weights.values()[k * k..self.tail() * k]]
                .concat()
        }))
    }
}

/// One system, with the steps on the way to its terms.
pub struct Realization {
    degrees: Degrees,
    transition: Matrix,
    gain: Matrix,
    /// `O`, and `C F^q` below it.
    outputs: Matrix,
    /// `O^-1`.
    inverse: Matrix,
    /// `[ma[q] ... ma[1] I]`.
    ma: Matrix,
    weights: Matrix,
}

impl Realization {
    /// `None` if `O` is singular, where the terms are infinite.
    pub fn new(degrees: Degrees, system: &[f64]) -> Option<Self> {
        let (k, m, identity) = (degrees.k, degrees.states(), Matrix::identity(degrees.k));
        let (transition, rest) = system.split_at(m * m);
        let (output, rest) = rest.split_at(k * m);
        let (gain, head) = rest.split_at(m * k);
        let (transition, gain) =
            (Matrix::from_vec(m, m, transition.into()), Matrix::from_vec(m, k, gain.into()));
        let mut outputs = output.to_vec();
        for lag in 0..degrees.q {
            outputs.extend(View::new(&outputs[lag * k * m..], k, m).times(transition.view()).into_vec());
        }
        let outputs = Matrix::from_vec(m + k, m, outputs);
        let (stack, last) = (outputs.block(0..m, 0..m), outputs.block(m..m + k, 0..m));
        let inverse = linalg::solve(&stack.to_matrix(), Matrix::identity(m))?;
        let ma = Matrix::side_by_side(&[last.times(inverse.view()).scaled(-1.0).view(), identity.view()]);
        let weights = [identity.values(), head, stack.times(gain.view()).values()].concat();
        let weights = Matrix::from_vec(degrees.tail() + m, k, weights);
        Some(Self { degrees, transition, gain, outputs, inverse, ma, weights })
    }

    pub fn terms(&self) -> Vec<f64> {
        let Degrees { k, p, q } = self.degrees;
        let windows = (1..=p).map(|lag| self.degrees.window(lag));
        let ar =
            windows.map(|(columns, rows)| self.ma.block(0..k, columns).times(self.weights.block(rows, 0..k)));
        let ma = (1..=q).map(|lag| self.ma.block(0..k, self.degrees.columns(lag)).to_matrix());
        ar.chain(ma).flat_map(Matrix::into_vec).collect()
    }

    /// Turns a gradient by the terms into one by the system.
    pub fn pull_back(&self, by_terms: &[f64]) -> Vec<f64> {
        let (degrees, k, m) = (self.degrees, self.degrees.k, self.degrees.states());
        let mut by_ma = degrees.wide_ma(by_terms, &Matrix::zeros(k, k));
        let mut by_weights = Matrix::zeros(self.weights.rows(), k);
        for lag in 1..=degrees.p {
            let ((columns, rows), by_ar) = (degrees.window(lag), degrees.block(by_terms, lag - 1));
            let (ma, weights) =
                (self.ma.block(0..k, columns.clone()), self.weights.block(rows.clone(), 0..k));
            multiply_add(by_ma.block_mut(0..k, columns), 1.0, by_ar, weights.t());
            multiply_add(by_weights.block_mut(rows, 0..k), 1.0, ma.t(), by_ar);
        }
        let by_tail = by_weights.block(degrees.tail()..by_weights.rows(), 0..k);
        let by_gain = self.outputs.block(0..m, 0..m).t().times(by_tail);
        let mut by_output = by_ma.block(0..k, 0..m).times(self.inverse.t()).scaled(-1.0);
        let mut by_stack = by_tail.times(self.gain.t());
        multiply_add(by_stack.view_mut(), 1.0, self.ma.block(0..k, 0..m).t(), by_output.view());
        let mut by_transition = Matrix::zeros(m, m);
        for rows in (0..degrees.q).rev().map(|lag| lag * k..(lag + 1) * k) {
            multiply_add(
                by_transition.view_mut(),
                1.0,
                self.outputs.block(rows.clone(), 0..m).t(),
                by_output.view(),
            );
            let by_later = std::mem::replace(&mut by_output, by_stack.block(rows, 0..m).to_matrix());
            multiply_add(by_output.view_mut(), 1.0, by_later.view(), self.transition.t());
        }
        let by_head = &by_weights.values()[k * k..degrees.tail() * k];
        [by_transition.values(), by_output.values(), by_gain.values(), by_head].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::vector::dot;
    use crate::testing::{assert_close, normals};
    use crate::varma::tests::{differences, small};

    #[test]
    fn a_system_gives_its_terms_back_with_their_gradient() {
        for (k, p, q) in [(1, 2, 2), (2, 0, 1), (2, 1, 3), (3, 1, 1), (3, 4, 2)] {
            let (degrees, terms) = (Degrees { k, p, q }, small(1, (p + q) * k * k, 0.2));
            let system = degrees.system(&terms, 0.9).unwrap().unwrap();
            let (at, weights) =
                (|system: &[f64]| Realization::new(degrees, system).unwrap(), normals(2, terms.len()));
            assert_close(&at(&system).terms(), &terms, 1e-12);
            let expected = differences(&system, |system| dot(&at(system).terms(), &weights));
            assert_close(&at(&system).pull_back(&weights), &expected, 1e-7);
        }
    }
}
