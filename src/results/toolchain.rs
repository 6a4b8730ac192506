//! The host's compilers, which are part of a `.exp` file's name.

use serde::{Deserialize, Serialize};

/// The compilers of a test's host programs. HIP is always built by the target's compiler.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Toolchain {
    /// gcc, g++ and gfortran
    Gnu,
    /// clang, clang++ and flang
    Llvm,
}

pub(crate) struct HostCompilers {
    pub c: &'static str,
    pub cxx: &'static str,
    pub fortran: &'static str,
}

impl Toolchain {
    pub const ALL: [Self; 2] = [Self::Gnu, Self::Llvm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Gnu => "gnu",
            Self::Llvm => "llvm",
        }
    }

    /// Its key in an ignore list.
    pub fn label(self) -> &'static str {
        match self {
            Self::Gnu => "GCC",
            Self::Llvm => "LLVM",
        }
    }

    pub fn compilers(self) -> HostCompilers {
        match self {
            Self::Gnu => HostCompilers {
                c: "gcc",
                cxx: "g++",
                fortran: "gfortran",
            },
            Self::Llvm => HostCompilers {
                c: "clang",
                cxx: "clang++",
                fortran: "flang",
            },
        }
    }
}
