//! vecm
