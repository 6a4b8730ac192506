//! Where a case runs, as one value.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::target::{Device, Target, TargetInfo};
use crate::sys::text::re;

/// Where a case runs. Prefer a [`Need`](super::need::Need) to a test of the target's name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Facts {
    /// `rocm`, `cuda` or `sim`.
    pub target: String,
    /// Such as `gfx90a` or `sm_90`.
    pub architecture: String,
    /// The architecture's features as the runtime names them, such as `xnack-`.
    pub features: Vec<String>,
    /// The GPU's name.
    pub device: String,
    /// The lanes in a wave.
    pub wave_size: u32,
    /// Whether the GPU is an emulator's.
    pub emulated: bool,
    /// What that emulator calls itself, if it is known.
    pub(crate) emulator: Option<String>,
    /// Whether the debugger is upstream GDB with amd-dbgapi.
    #[serde(rename = "upstream")]
    pub(crate) upstream_gdb: bool,
    /// The line in which the debugger gives its version.
    pub debugger: String,
    /// The version in that line.
    pub(crate) debugger_version: Version,
    /// The line in which the compiler gives its version.
    pub compiler: String,
    /// The version in that line.
    pub(crate) compiler_version: Version,
}

impl Facts {
    pub(crate) fn of(target: &Target, device: &Device) -> Self {
        let mut compiler_lines = target.compiler.identity.lines();
        let compiler = compiler_lines.find(|line| Version::in_line(line).is_some());
        let compiler = compiler.unwrap_or_default();
        let info = TargetInfo::of(target);
        Self {
            target: target.name().into(),
            architecture: device.architecture.clone(),
            features: device.features.clone(),
            device: device.name.clone(),
            wave_size: device.wave_size,
            emulated: info.emulator.is_some(),
            emulator: info.emulated_by,
            upstream_gdb: info.upstream_gdb,
            debugger: target.debugger.version.clone(),
            debugger_version: Version::in_line(&target.debugger.version).unwrap_or_default(),
            compiler: compiler.into(),
            compiler_version: Version::in_line(compiler).unwrap_or_default(),
        }
    }
}

/// A tool's version. It is 0.0 for a tool that gives none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Version {
    /// The 16 of 16.3.
    pub major: u32,
    /// The 3 of 16.3.
    pub minor: u32,
}

impl Version {
    /// A version to compare with.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// The first version outside parentheses, in which a packager puts numbers of its own.
    pub(crate) fn in_line(line: &str) -> Option<Self> {
        let unbracketed = re!(r"\(.*?\)").replace_all(line, "");
        let found = re!(r"(\d+)\.(\d+)").captures(&unbracketed)?;
        Some(Self::new(found[1].parse().ok()?, found[2].parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn a_packagers_numbers_are_not_the_version() {
        let lines = [
            ("GNU gdb (rocm-rel-7.1-38) 16.3", "16.3"),
            ("GNU gdb (ROCm) 18.0.50.20251029-git", "18.0"),
            ("NVIDIA (R) cuda-gdb 13.0", "13.0"),
            ("g++ (Debian 12.2.0-14+deb12u1) 12.2.0", "12.2"),
            ("AMD clang version 20.0.0git (roc-7.0.1 25314)", "20.0"),
        ];
        for (line, version) in lines {
            assert_eq!(Version::in_line(line).unwrap().to_string(), version);
        }
        assert_eq!(
            Version::in_line("nvcc: NVIDIA (R) Cuda compiler driver"),
            None
        );
    }
}
