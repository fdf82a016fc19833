//! varma
