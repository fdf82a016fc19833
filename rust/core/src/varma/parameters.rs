//! The map from a point to the engine's model, and its chain rule.
//!
//! Column 0 of the table holds the mean here, not the constant, because the mean is nearly independent
//! of the other estimates. The echelon form's polynomials are reduced by `(I - lead)^-1`.

use super::{Factor, Problem, region};
use crate::Result;
use crate::likelihood::{Model, Polynomial};
use crate::linalg::triangle::{lower_triangle, symmetric};
use crate::linalg::{Matrix, View, multiply_add};

#[derive(Clone)]
pub struct Parameters<'a> {
    problem: &'a Problem,
    pub table: Matrix,
    /// In the order of [`Factor`], and in reduced form.
    pub factors: [Polynomial; 4],
    pub model: Model,
    /// `(I - lead)^-1`, for an echelon form.
    reduction: Option<Matrix>,
    by_factors: [Vec<f64>; 4],
    by_table: Matrix,
}

impl<'a> Parameters<'a> {
    /// No coefficients, and unit noise.
    pub fn new(problem: &'a Problem) -> Self {
        let (form, inputs) = (&problem.form, problem.inputs.cols());
        let factors = Factor::ALL.map(|factor| form.polynomial(factor));
        let [ar, ma, seasonal_ar, seasonal_ma] = &factors;
        let model = Model {
            mean: vec![0.0; if form.has_constant() { form.k } else { 0 }],
            effects: Matrix::zeros(form.k, inputs),
            ..Model::new(ar.times(seasonal_ar), ma.times(seasonal_ma))
        };
        let table = Matrix::zeros(form.k, form.terms() + inputs - form.exog);
        let by_factors = factors.each_ref().map(|factor| factor.values().to_vec());
        Self { problem, by_table: table.clone(), table, factors, model, reduction: None, by_factors }
    }

    pub fn at(problem: &'a Problem, point: &[f64]) -> Self {
        let mut parameters = Self::new(problem);
        parameters.set(point);
        parameters
    }

    pub fn set(&mut self, point: &[f64]) {
        let (problem, model) = (self.problem, &mut self.model);
        let (form, k) = (&problem.form, problem.form.k);
        problem.cells.iter().zip(point).for_each(|(&cell, &value)| self.table[cell] = value);
        model.noise_cov = symmetric(k, &point[problem.cells.len()..]);
        model.mean.iter_mut().enumerate().for_each(|(i, mean)| *mean = self.table[(i, 0)]);
        for (cell, value) in input_cells(problem).zip(model.effects.values_mut()) {
            *value = self.table[cell];
        }
        self.reduction = form.echelon.then(|| unit_lead(problem, &self.table).view().invert_lower());
        let reduced = self.reduction.as_ref().map(|reduction| reduction.times(&self.table));
        let table = reduced.as_ref().unwrap_or(&self.table);
        for (factor, polynomial) in Factor::ALL.into_iter().zip(&mut self.factors) {
            let values = polynomial.values_mut();
            for_each_cell(problem, factor, |at, cell| values[at] = factor.sign() * table[cell]);
        }
        let [ar, ma, seasonal_ar, seasonal_ma] = &self.factors;
        model.ar.set_product(ar, seasonal_ar);
        model.ma.set_product(ma, seasonal_ma);
    }

    /// The point that the table and the noise covariance make.
    pub fn point(&self) -> Vec<f64> {
        let noise = lower_triangle(self.problem.form.k).map(|cell| self.model.noise_cov[cell]);
        self.problem.cells.iter().map(|&cell| self.table[cell]).chain(noise).collect()
    }

    /// Writes a factor's terms, given in reduced form, to the table.
    pub fn replace(&mut self, factor: Factor, values: &[f64]) {
        let (problem, k) = (self.problem, self.problem.form.k);
        let lead = unit_lead(problem, &self.table);
        let blocks =
            values.chunks(k * k).flat_map(|block| lead.view().times(View::new(block, k, k)).into_vec());
        let values: Vec<f64> = blocks.collect();
        for_each_cell(problem, factor, |at, cell| self.table[cell] = factor.sign() * values[at]);
    }

    /// Damps a factor in the table until its radius is at most `limit`.
    pub fn damp(&mut self, factor: Factor, limit: f64) -> Result<()> {
        let polynomial = &self.factors[factor as usize];
        let radius = region::radius(polynomial)?;
        if radius > limit {
            self.replace(factor, &region::damped(polynomial, limit / radius));
        }
        Ok(())
    }

    /// Turns a gradient by the model into one by the point.
    pub fn pull_back(&mut self, by_model: &Model, by_point: &mut [f64]) {
        let [ar, ma, seasonal_ar, seasonal_ma] = &self.factors;
        let [by_ar, by_ma, by_seasonal_ar, by_seasonal_ma] = &mut self.by_factors;
        by_model.ar.split_gradient(ar, seasonal_ar, by_ar, by_seasonal_ar);
        by_model.ma.split_gradient(ma, seasonal_ma, by_ma, by_seasonal_ma);
        self.pull_back_factors();
        let (problem, by_table) = (self.problem, &mut self.by_table);
        by_model.mean.iter().enumerate().for_each(|(i, &slope)| by_table[(i, 0)] = slope);
        input_cells(problem).zip(by_model.effects.values()).for_each(|(cell, &slope)| by_table[cell] = slope);
        let (by_cells, by_noise) = by_point.split_at_mut(problem.cells.len());
        by_cells.iter_mut().zip(&problem.cells).for_each(|(slope, &cell)| *slope = by_table[cell]);
        for (slope, (i, j)) in by_noise.iter_mut().zip(lower_triangle(problem.form.k)) {
            *slope = by_model.noise_cov[(i, j)] * if i == j { 1.0 } else { 2.0 };
        }
    }

    /// Adds `weight` times a gradient by one factor's terms to a gradient by the point.
    pub fn add_factor_gradient(
        &mut self,
        factor: Factor,
        weight: f64,
        by_terms: &[f64],
        by_point: &mut [f64],
    ) {
        self.by_factors.iter_mut().for_each(|slopes| slopes.fill(0.0));
        self.by_factors[factor as usize].copy_from_slice(by_terms);
        self.pull_back_factors();
        let cells = by_point.iter_mut().zip(&self.problem.cells);
        cells.for_each(|(slope, &cell)| *slope += weight * self.by_table[cell]);
    }

    /// Starts `by_table` afresh from `by_factors`.
    fn pull_back_factors(&mut self) {
        let (problem, k) = (self.problem, self.problem.form.k);
        self.by_table.values_mut().fill(0.0);
        for (factor, slopes) in Factor::ALL.into_iter().zip(&self.by_factors) {
            for_each_cell(problem, factor, |at, cell| self.by_table[cell] = factor.sign() * slopes[at]);
        }
        if let Some(reduction) = &self.reduction {
            // d reduced = reduction (d table + d lead reduced).
            let by_lags = reduction.t().times(self.by_table.view());
            self.by_table.values_mut().copy_from_slice(by_lags.values());
            let by_lead = self.by_table.block_mut(0..k, problem.form.lead_columns());
            multiply_add(by_lead, 1.0, by_lags.view(), reduction.times(&self.table).t());
        }
    }
}

/// Visits each of a polynomial's values with its cell in the table.
#[inline]
fn for_each_cell(problem: &Problem, factor: Factor, mut visit: impl FnMut(usize, (usize, usize))) {
    let (k, first) = (problem.form.k, problem.form.columns(factor).start);
    for lag in 0..problem.form.orders[factor as usize] {
        for i in 0..k {
            (0..k).for_each(|j| visit((lag * k + i) * k + j, (i, first + lag * k + j)));
        }
    }
}

/// The cell of each of the model's effects: a regressor's, or a shift's.
fn input_cells(problem: &Problem) -> impl Iterator<Item = (usize, usize)> {
    let (form, inputs) = (&problem.form, problem.inputs.cols());
    let column = move |j: usize| if j < form.exog { 1 + j } else { form.terms() + j - form.exog };
    (0..form.k).flat_map(move |i| (0..inputs).map(move |j| (i, column(j))))
}

/// `I - lead`.
pub fn unit_lead(problem: &Problem, table: &Matrix) -> Matrix {
    let (k, columns) = (problem.form.k, problem.form.lead_columns());
    let lead = |i, j| if columns.is_empty() { 0.0 } else { table[(i, columns.start + j)] };
    Matrix::from_fn(k, k, |i, j| f64::from(i == j) - lead(i, j))
}
