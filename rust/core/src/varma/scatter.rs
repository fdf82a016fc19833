//! The further starts of the search for the highest peak. Each has its own random stream.

use super::Problem;
use super::form::Factor;
use super::information::inverse_information;
use super::parameters::Parameters;
use super::search::{Effort, first_peak, pulled_inside};
use crate::Result;
use crate::likelihood::Polynomial;
use crate::linalg::{self, Matrix};
use crate::random::{self, Stream};

/// A start's roots keep this far from the unit circle.
const START_RADIUS: f64 = 0.96;
/// A smaller fit keeps its own roots, which only a mask can push past this.
const WIDENED_RADIUS: f64 = 0.9999;

/// The factors of the fit with one regular lag fewer on each side, if the form has such a fit.
pub fn smaller_fit(problem: &Problem) -> Result<Option<[Polynomial; 4]>> {
    let Some(form) = problem.form.without_last_lags() else { return Ok(None) };
    let smaller = problem.with_data(form, &problem.with_gaps(), problem.inputs.clone())?;
    Ok(Some(Parameters::at(&smaller, &first_peak(&smaller, Effort::ROUGH)?.point).factors))
}

/// A stationary model can mimic a trend in several ways, each with AR roots next to the unit circle.
pub fn is_trending(problem: &Problem, point: &[f64]) -> Result<bool> {
    Ok(!problem.form.conditional && problem.clearance(point, Factor::AR_SIDE)? < 1.0)
}

/// The starts near one peak.
pub struct Scatter<'a> {
    problem: &'a Problem,
    centre: Vec<f64>,
    /// Where the lags' coefficients lie in a point.
    lags: Vec<usize>,
    /// The principal axes of those coefficients' errors, and of the noise.
    error_axes: Matrix,
    noise_axes: Matrix,
    trending: bool,
    smaller: Option<&'a [Polynomial; 4]>,
}

impl<'a> Scatter<'a> {
    pub fn near(problem: &'a Problem, centre: &[f64], smaller: Option<&'a [Polynomial; 4]>) -> Result<Self> {
        let lags = problem.lag_places();
        let cov = inverse_information(problem, centre).unwrap_or_else(|| Matrix::identity(centre.len()));
        let error_axes = principal_axes(&cov.select(&lags, &lags))?;
        let noise_axes = principal_axes(&Parameters::at(problem, centre).model.noise_cov)?;
        Ok(Self {
            problem,
            centre: centre.to_vec(),
            lags,
            error_axes,
            noise_axes,
            trending: is_trending(problem, centre)?,
            smaller,
        })
    }

    pub fn start(&self, number: usize) -> Result<Vec<f64>> {
        let mut stream = random::stream(0, number);
        if let (Some(smaller), 1 | 3 | 5) = (self.smaller, number % 8) {
            return pulled_inside(self.problem, &self.widened(&mut stream, smaller), WIDENED_RADIUS);
        }
        let start = match number % 4 {
            0 => self.displaced(&mut stream, 6.0),
            1 | 2 if self.trending && self.problem.form.orders[0] > 0 => self.slow_cycle(&mut stream),
            2 => self.displaced(&mut stream, 4.0),
            _ => self.common_factor(&mut stream)?,
        };
        pulled_inside(self.problem, &start, START_RADIUS)
    }

    /// The peak, moved by about so many standard errors along each axis.
    fn displaced(&self, stream: &mut Stream, spread: f64) -> Vec<f64> {
        let (mut start, step) =
            (self.centre.clone(), self.error_axes.times_vector(&random::normals(stream, self.lags.len())));
        self.lags.iter().zip(step).for_each(|(&at, step)| start[at] += spread * step);
        start
    }

    /// The smaller fit, with the same random factor on the left of both sides. All its roots are near the circle.
    fn widened(&self, stream: &mut Stream, smaller: &[Polynomial; 4]) -> Vec<f64> {
        let (k, mut parameters) = (self.problem.form.k, self.blank());
        let mut orthogonal = Matrix::from_vec(k, k, random::normals(stream, k * k));
        linalg::compress(orthogonal.clone()).view().solve_lower(orthogonal.view_mut());
        let common =
            Polynomial::new(k, vec![1], self.in_noise_axes(&orthogonal).scaled(START_RADIUS).into_vec());
        for (factor, own) in Factor::ALL.into_iter().zip(smaller) {
            match factor {
                Factor::Ar | Factor::Ma => parameters.replace(factor, common.times(own).values()),
                _ => parameters.replace(factor, own.values()),
            }
        }
        parameters.point()
    }

    /// White noise, written with the same random factor on both sides. It has a root near the unit circle.
    fn common_factor(&self, stream: &mut Stream) -> Result<Vec<f64>> {
        let (form, k, mut parameters) = (&self.problem.form, self.problem.form.k, self.blank());
        for pair in Factor::ALL.chunks(2) {
            let term = self.in_noise_axes(&Matrix::from_vec(k, k, random::normals(stream, k * k)));
            let radius = linalg::eigenvalues(term.clone())?[0].norm();
            let mut terms = term.scaled(START_RADIUS / radius).into_vec();
            for &factor in pair.iter().filter(|&&factor| form.orders[factor as usize] > 0) {
                terms.resize(form.orders[factor as usize] * k * k, 0.0);
                parameters.replace(factor, &terms);
            }
        }
        Ok(parameters.point())
    }

    /// Nearly a random walk, which turns slowly in a random direction about the sample's mean.
    fn slow_cycle(&self, stream: &mut Stream) -> Vec<f64> {
        let (form, k, mut parameters) = (&self.problem.form, self.problem.form.k, self.blank());
        let turn = random::normals(stream, k * k);
        let term =
            Matrix::from_fn(k, k, |i, j| 0.02 * (turn[i * k + j] - turn[j * k + i]) - f64::from(i == j));
        let mut terms = self.in_noise_axes(&term).into_vec();
        terms.resize(form.orders[0] * k * k, 0.0);
        parameters.replace(Factor::Ar, &terms);
        (0..k).for_each(|i| parameters.table[(i, 0)] = 0.0);
        parameters.point()
    }

    /// The peak with no AR or MA terms.
    fn blank(&self) -> Parameters<'a> {
        let mut point = self.centre.clone();
        self.lags.iter().for_each(|&at| point[at] = 0.0);
        Parameters::at(self.problem, &point)
    }

    /// `axes term axes^-1`: what a term on uncorrelated noise is in the series' own coordinates.
    fn in_noise_axes(&self, term: &Matrix) -> Matrix {
        let product = self.noise_axes.times(term).t().to_matrix();
        linalg::solve(&self.noise_axes.t().to_matrix(), product)
            .map_or_else(|| term.clone(), |found| found.t().to_matrix())
    }
}

/// The eigenvectors as columns, each one standard deviation long, with a sign that ignores the rows' order.
fn principal_axes(cov: &Matrix) -> Result<Matrix> {
    let (variances, vectors) = linalg::symmetric_eigen(cov)?;
    let skew = |j: usize| (0..cov.rows()).map(|i| vectors[(i, j)].powi(3)).sum::<f64>();
    let lengths: Vec<f64> = (0..cov.rows()).map(|j| variances[j].max(0.0).sqrt().copysign(skew(j))).collect();
    Ok(Matrix::from_fn(cov.rows(), cov.rows(), |i, j| vectors[(i, j)] * lengths[j]))
}
