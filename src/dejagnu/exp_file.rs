//! A file of GDB's own testsuite, and how `runtest` is to run it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::results::test_id::GPU_FOLDER;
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
    /// Those of `--offload-arch`.
    pub architectures: Vec<String>,
    /// Watch registers belong to the whole machine, so its lease must then cover them.
    pub sets_watchpoints: bool,
    /// Of what a GPU test is made of, by [`UsedFiles`](super::used_files::UsedFiles).
    pub hash: Option<String>,
    /// The run's folder for what the testsuite finds out once, such as whether gdb has Python.
    pub shared_probes: Option<PathBuf>,
    /// The run's folder for the library's locks and what they guard, such as the next free port.
    pub shared_locks: Option<PathBuf>,
}

impl ExpFile {
    pub fn is_in_gpu_folder(&self) -> bool {
        Path::new(&self.path).starts_with(GPU_FOLDER)
    }

    /// `own` is the job's folder.
    pub(super) fn lock_folder<'a>(&'a self, own: &'a Path) -> &'a Path {
        self.shared_locks.as_deref().unwrap_or(own)
    }
}
