//! Coordinates near one point, in which the MA roots move along straight lines.
//!
//! They are those of a point, but the regular factors' coefficients give way to as many orthonormal
//! directions of a [`Realization`], which start from zero. Those reach every change in the coefficients,
//! with as little change in `F` as can be. The system is that of the series with whitened noise.

use super::realization::{Degrees, Realization};
use crate::Result;
use crate::linalg::vector::{add_scaled, dot, norm};
use crate::linalg::{self, Matrix, View};
use crate::varma::information::{information, inverse_with_noise};
use crate::varma::{Factor, Parameters, Problem, region};

/// The MA roots keep this far inside the circle when the system's basis is chosen.
const BASIS_RADIUS: f64 = 0.95;
/// The weight of `F` in the directions. It moves only where `C` and `K` cannot do the job.
const ROOT_SHARE: f64 = 1e-3;
/// Added to each coordinate's information, so that a step along the ridge has a moderate length.
const LEAST_INFORMATION: f64 = 10.0;

pub struct Chart<'a> {
    problem: &'a Problem,
    degrees: Degrees,
    /// Of the terms, in a point.
    places: Vec<usize>,
    /// The noise covariance's Cholesky factor, and its inverse.
    root: Matrix,
    whitener: Matrix,
    system: Vec<f64>,
    /// A row for each of the terms.
    directions: Matrix,
    /// The coordinates of the point that the chart is about.
    pub origin: Vec<f64>,
    /// The [strain](Site::strain) there.
    pub first_strain: f64,
}

/// What lies at some coordinates.
pub struct Site {
    pub point: Vec<f64>,
    realization: Realization,
    /// The MA terms, for whitened noise.
    ma: Vec<f64>,
}

impl Site {
    /// The size of the MA terms. It is infinite where the realization's `O` is singular.
    pub fn strain(&self) -> f64 {
        norm(&self.ma)
    }
}

impl<'a> Chart<'a> {
    /// `None` if a regular factor has a fixed term, or the point is too extreme.
    pub fn about(problem: &'a Problem, point: &[f64]) -> Result<Option<Self>> {
        let (form, parameters) = (&problem.form, Parameters::at(problem, point));
        let (Some(places), Some(root)) =
            (Self::places(problem), linalg::cholesky(parameters.model.noise_cov))
        else {
            return Ok(None);
        };
        let (degrees, whitener) =
            (Degrees { k: form.k, p: form.orders[0], q: form.orders[1] }, root.view().invert_lower());
        let [ar, ma, ..] = &parameters.factors;
        let terms = transformed(whitener.view(), &[ar.values(), ma.values()].concat(), root.view());
        let damping = BASIS_RADIUS / region::radius(ma)?.max(1.0);
        let Some(system) = degrees.system(&terms, damping)? else { return Ok(None) };
        let Some(realization) = Realization::new(degrees, &system) else { return Ok(None) };

        let mut directions = jacobian(places.len(), |by_terms| realization.pull_back(by_terms));
        for row in directions.values_mut().chunks_mut(system.len()) {
            row[..degrees.states().pow(2)].iter_mut().for_each(|entry| *entry *= ROOT_SHARE);
        }
        linalg::compress(directions.clone()).view().solve_lower(directions.view_mut());
        let mut origin = point.to_vec();
        places.iter().for_each(|&at| origin[at] = 0.0);
        let first_strain = norm(&terms[degrees.ar_terms()..]);
        Ok(Some(Self { problem, degrees, places, root, whitener, system, directions, origin, first_strain }))
    }

    /// Where the regular factors' terms lie in a point, if none is fixed.
    pub fn places(problem: &Problem) -> Option<Vec<usize>> {
        Some([problem.whole_places(Factor::Ar)?, problem.whole_places(Factor::Ma)?].concat())
    }

    /// How far the system at `x` is from that at the origin.
    pub fn distance(&self, x: &[f64]) -> f64 {
        self.places.iter().map(|&at| x[at] * x[at]).sum::<f64>().sqrt()
    }

    /// `None` where the coefficients are infinite.
    pub fn site(&self, x: &[f64]) -> Option<Site> {
        let (mut system, mut point) = (self.system.clone(), x.to_vec());
        for (row, &at) in self.places.iter().enumerate() {
            add_scaled(&mut system, x[at], self.directions.row(row));
        }
        let realization = Realization::new(self.degrees, &system)?;
        let terms = realization.terms();
        let values = transformed(self.root.view(), &terms, self.whitener.view());
        self.signed_places().zip(values).for_each(|((at, sign), value)| point[at] = sign * value);
        Some(Site { point, realization, ma: terms[self.degrees.ar_terms()..].to_vec() })
    }

    /// Turns a gradient by the point into one by the coordinates.
    pub fn pull_back(&self, site: &Site, gradient: &mut [f64]) {
        let by_values: Vec<f64> = self.signed_places().map(|(at, sign)| sign * gradient[at]).collect();
        self.write_gradient(site, &transformed(self.root.t(), &by_values, self.whitener.t()), gradient);
    }

    fn write_gradient(&self, site: &Site, by_terms: &[f64], gradient: &mut [f64]) {
        let by_system = site.realization.pull_back(by_terms);
        for (row, &at) in self.places.iter().enumerate() {
            gradient[at] = dot(self.directions.row(row), &by_system);
        }
    }

    /// Each term's place, with the sign that turns it into a coefficient.
    fn signed_places(&self) -> impl Iterator<Item = (usize, f64)> {
        let ar_terms = self.degrees.ar_terms();
        let sign = move |index| if index < ar_terms { Factor::Ar } else { Factor::Ma }.sign();
        self.places.iter().enumerate().map(move |(index, &at)| (at, sign(index)))
    }

    /// A guess at the covariance of the coordinates' estimate.
    pub fn inverse_information(&self, site: &Site) -> Option<Matrix> {
        let slopes = jacobian(self.problem.cells.len(), |by_point| {
            let mut gradient = by_point.to_vec();
            self.pull_back(site, &mut gradient);
            gradient
        });
        let by_point = information(self.problem, &site.point, 0.0)?;
        let mut information = slopes.t().times(by_point.times(&slopes).view());
        self.problem.lag_places().into_iter().for_each(|at| information[(at, at)] += LEAST_INFORMATION);
        inverse_with_noise(self.problem, &site.point, information)
    }

    /// A point beyond the singularity that `x` is near, and about as far from it, by the step that costs least.
    pub fn across(&self, x: &[f64]) -> Option<Vec<f64>> {
        let (site, mut rise) = (self.site(x)?, vec![0.0; x.len()]);
        self.write_gradient(&site, &[&vec![0.0; self.degrees.ar_terms()], &site.ma[..]].concat(), &mut rise);
        // `rise` is the gradient of `strain^2 / 2`, and `1 / strain` is about linear, so it is zero at `length`.
        let step = self.inverse_information(&site)?.times_vector(&rise);
        let length = site.strain().powi(2) / dot(&step, &rise);
        let mut beyond = [1.5, 2.0, 2.5, 3.0, 4.0, 6.0].into_iter().filter_map(|multiple| {
            let mut moved = x.to_vec();
            add_scaled(&mut moved, multiple * length, &step);
            self.site(&moved)
        });
        let is_clear = |other: &Site| dot(&other.ma, &site.ma) < 0.0 && other.strain() < site.strain();
        beyond.find(is_clear).map(|other| other.point)
    }
}

/// `left block right` for each square block.
fn transformed(left: View, blocks: &[f64], right: View) -> Vec<f64> {
    let k = left.rows();
    let halves = View::new(blocks, blocks.len() / k, k).times(right);
    halves.values().chunks(k * k).flat_map(|half| left.times(View::new(half, k, k)).into_vec()).collect()
}

/// A row for each of a function's values, from the map that pulls a gradient back through it.
fn jacobian(values: usize, pull_back: impl Fn(&[f64]) -> Vec<f64>) -> Matrix {
    let rows: Vec<Vec<f64>> = Matrix::identity(values).values().chunks(values).map(pull_back).collect();
    Matrix::from_vec(values, rows[0].len(), rows.concat())
}
