//! Runs cases, each in a process of its own.
pub(crate) mod lease;
pub(crate) mod reap;
