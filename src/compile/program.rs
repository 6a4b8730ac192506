//! What a case builds.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// An optional library that a program may be built against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Library {
    Mpi,
    RocShmem,
}

/// HIP sources, named relative to the suite's `programs/`, and how to compile them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub(crate) sources: Vec<PathBuf>,
    /// `NAME=VALUE`.
    pub(crate) defines: Vec<String>,
    pub(crate) flags: Vec<String>,
    pub(crate) debug_info: bool,
    pub(crate) relocatable_device_code: bool,
    pub(crate) host_only: bool,
    pub(crate) code_object: bool,
    /// In the order in which they are linked.
    pub(crate) libraries: Vec<Library>,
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
            host_only: false,
            code_object: false,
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

    /// Passes a flag to the compiler. The folder of `-IFOLDER` is relative to `programs/`.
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

    /// Builds it as plain C++, with no device code and without the HIP runtime.
    pub fn host_only(mut self) -> Self {
        self.host_only = true;
        self
    }

    /// Builds the device code of its one source alone, as a file for `hipModuleLoadData`.
    pub fn code_object(mut self) -> Self {
        self.code_object = true;
        self
    }

    /// Builds against MPI.
    pub fn with_mpi(mut self) -> Self {
        self.libraries.push(Library::Mpi);
        self
    }

    /// Builds against rocSHMEM and the MPI under it.
    pub fn with_rocshmem(mut self) -> Self {
        self.libraries.push(Library::RocShmem);
        self.with_mpi().relocatable_device_code()
    }

    /// What tells it from the case's other programs in a recording, in words that stay the same
    /// from release to release.
    pub(crate) fn description(&self) -> String {
        let mut words: Vec<String> = self
            .sources
            .iter()
            .map(|source| source.display().to_string())
            .collect();
        words.extend(self.defines.iter().map(|define| format!("-D{define}")));
        words.extend(self.flags.iter().cloned());
        let options = [
            (!self.debug_info, "-g0"),
            (self.relocatable_device_code, "-fgpu-rdc"),
            (self.host_only, "(host only)"),
            (!self.libraries.is_empty(), "(with libraries)"),
        ];
        for (is_set, word) in options {
            if is_set {
                words.push(word.into());
            }
        }
        words.join(" ")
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
