//! The one error type. Messages are written for users: they give the cause and the remedy.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// The data cannot answer the question.
    Data(String),
    /// The data in one column cannot. `problem` completes a sentence that starts with its label.
    Column { column: usize, problem: String },
    /// An argument is out of range, or asks for something that does not exist.
    Argument(String),
    /// The caller's monitor asked for the work to stop.
    Cancelled,
}

impl Error {
    pub fn data(message: impl Into<String>) -> Self {
        Self::Data(message.into())
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Self::Argument(message.into())
    }

    pub fn column(column: usize, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self::Column { column, problem }
    }

    pub fn constant(column: usize) -> Self {
        Self::column(column, "is constant, so it has nothing to correlate; drop it")
    }

    pub fn infinite(column: usize, row: usize) -> Self {
        let remedy = "replace it with a finite value, or with NaN to mark it as missing";
        Self::column(column, format!("is infinite at row {row}; {remedy}"))
    }

    /// Renumbers the column, for an error that arose in a selection of the caller's columns.
    pub fn map_column(self, renumber: impl FnOnce(usize) -> usize) -> Self {
        match self {
            Self::Column { column, problem } => Self::column(renumber(column), problem),
            other => other,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data(message) | Self::Argument(message) => f.write_str(message),
            Self::Column { column, problem } => write!(f, "column {column} {problem}"),
            Self::Cancelled => f.write_str("the computation was cancelled"),
        }
    }
}

impl std::error::Error for Error {}
