//! garch
