//! What a run was set up with, so that only the same set-up clears its failures.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A flag is one word here, such as `--gdb=build/gdb/gdb`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunSetup {
    /// The debugger's path.
    pub debugger: String,
    /// The flags that `--failed` takes over.
    pub flags: Vec<String>,
    /// Those that must not change, on any machine, if a result is to be replaced.
    pub binding_flags: BTreeSet<String>,
    /// A hash that tells the run's output folder and working directory from all others.
    pub place: String,
}
