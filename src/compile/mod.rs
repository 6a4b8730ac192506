//! Builds programs, each once.
use crate::targets::Compiler;
use crate::{Executable, Program, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A [`Program`] with its paths resolved. A backend turns it into compiler commands.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct BuildRequest {
    /// Absolute.
    pub sources: Vec<PathBuf>,
    /// `NAME=VALUE` or `NAME`.
    pub defines: Vec<String>,
    /// For compiling: the program's own, `--optimization`, and its libraries' `-I`.
    pub flags: Vec<String>,
    /// For linking: its libraries' `-L` and `-l`.
    pub link_flags: Vec<String>,
    pub debug_info: bool,
    pub relocatable_device_code: bool,
}

/// One cache entry while it is made.
pub(crate) struct BuildJob;
impl BuildJob {
    /// A private scratch folder, deleted afterwards.
    pub fn scratch(&self) -> &Path {
        todo!()
    }
    /// The one file that is kept.
    pub fn output(&self) -> PathBuf {
        todo!()
    }
    /// Runs and logs a tool. A failure is an `Error::Build` with its command line and output. Returns its stdout.
    pub fn run(&mut self, command: &mut Command) -> Result<Vec<u8>> {
        todo!()
    }
    /// Makes the entry depend on the contents of every file in a `-MD` dependency file, but for those in `scratch`.
    pub fn depend_on_listed(&mut self, depfile: &Path) -> Result<()> {
        todo!()
    }
    pub fn cache(&self) -> &Cache {
        todo!()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cache;
impl Cache {
    /// `--cache-dir`, else the user's cache folder.
    pub fn open(dir: Option<&Path>) -> Result<Self> {
        todo!()
    }
    /// The file called `name` that `make` writes, made once for `key` however many processes ask.
    pub fn file(
        &self,
        name: &str,
        key: &str,
        make: impl FnOnce(&mut BuildJob) -> Result<()>,
    ) -> Result<PathBuf> {
        todo!()
    }
    /// Embedded files on disk, in a folder named by their contents.
    pub fn unpack(&self, files: &include_dir::Dir<'_>) -> Result<PathBuf> {
        todo!()
    }
    /// What `ask` found out about `tool`, remembered until the tool's file changes. Errors are not remembered.
    pub fn probe<T: Serialize + serde::de::DeserializeOwned>(
        &self,
        tool: &Path,
        question: &str,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        todo!()
    }
}

pub(crate) struct Built {
    pub executable: Executable,
    pub cached: bool,
    /// The commands that were run and what they printed.
    pub log: String,
}

/// Builds `program`, whose relative sources lie in `programs_dir`. The executable is named after the first source's stem.
/// A library that is not installed is an `Error::Unsupported`.
pub(crate) fn build(
    cache: &Cache,
    compiler: &Compiler,
    programs_dir: &Path,
    program: &Program,
    optimization: Option<&str>,
) -> Result<Built> {
    todo!()
}

/// Why `Need::Mpi` or `Need::RocShmem` is unmet.
pub(crate) fn missing_library(compiler: &Compiler, library: crate::Need) -> Option<String> {
    todo!()
}
