//! A file of GDB's own testsuite, and how `runtest` is to run it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::results::toolchain::Toolchain;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExpFile {
    /// Absolute.
    pub testsuite: PathBuf,
    /// Within it, such as `gdb.base/break.exp`.
    pub path: String,
    pub toolchain: Toolchain,
    /// The words of `--runtestflags`.
    pub flags: Vec<String>,
    /// The run's folder for what the testsuite finds out once, such as whether gdb has Python.
    pub shared_probes: Option<PathBuf>,
}
