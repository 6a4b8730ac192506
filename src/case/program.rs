//! What a case builds.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::Need;

/// HIP sources, named relative to the suite's `programs/`, and how to compile them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub(crate) sources: Vec<PathBuf>,
    /// `NAME=VALUE`.
    pub(crate) defines: Vec<String>,
    pub(crate) flags: Vec<String>,
    pub(crate) debug_info: bool,
    pub(crate) relocatable_device_code: bool,
    /// `Need::Mpi` and `Need::RocShmem`.
    pub(crate) libraries: Vec<Need>,
}

impl Program {
    /// A program of one source file, with debug information.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        Self {
            sources: vec![source.into()],
            defines: Vec::new(),
            flags: Vec::new(),
            debug_info: true,
            relocatable_device_code: false,
            libraries: Vec::new(),
        }
    }

    /// Adds another source file.
    pub fn source(mut self, source: impl Into<PathBuf>) -> Self {
        self.sources.push(source.into());
        self
    }

    /// Defines a macro.
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        self.defines.push(format!("{name}={value}"));
        self
    }

    /// Passes a flag to the compiler as it is.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Leaves the debug information out.
    pub fn without_debug_info(mut self) -> Self {
        self.debug_info = false;
        self
    }

    /// Lets device code refer to other source files (`-fgpu-rdc`).
    pub fn relocatable_device_code(mut self) -> Self {
        self.relocatable_device_code = true;
        self
    }

    /// Builds against MPI.
    pub fn with_mpi(mut self) -> Self {
        self.libraries.push(Need::Mpi);
        self
    }

    /// Builds against rocSHMEM and the MPI under it.
    pub fn with_rocshmem(mut self) -> Self {
        self.libraries.push(Need::RocShmem);
        self.with_mpi().relocatable_device_code()
    }

    /// The executable's name.
    pub(crate) fn name(&self) -> String {
        self.sources[0]
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }
}

/// A built program.
#[derive(Clone, Debug)]
pub struct Executable {
    pub(crate) path: PathBuf,
    /// Absolute.
    pub(crate) sources: Vec<PathBuf>,
}

impl Executable {
    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
