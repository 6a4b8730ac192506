//! What recorded a snapshot, and whose word counts.

use std::fmt;

use crate::machine::facts::{Facts, Version};
use crate::machine::target::{AMD_EMULATORS, NO_GPU};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    pub target: String,
    pub debugger: String,
    pub architecture: String,
    pub device: String,
    pub emulated: bool,
    /// What the emulator calls itself. Files of 0.1.0 name none, and mean AMD's.
    pub emulator: Option<String>,
}

/// A baseline is replaced freely only by an equal or a higher authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Authority {
    /// Neither the debugger nor the GPU is real, and there is one flat address space.
    Simulator,
    /// The debugger is real, and has met no GPU.
    Debugger,
    /// The debugger is real, and the GPU is a model that its maker did not write.
    OtherEmulator,
    /// The debugger is real, and the GPU is AMD's model of one.
    Emulator,
    Hardware,
}

impl Origin {
    pub fn of(facts: &Facts) -> Self {
        Self {
            target: facts.target.clone(),
            debugger: facts.debugger.clone(),
            architecture: facts.architecture.clone(),
            device: facts.device.clone(),
            emulated: facts.emulated,
            emulator: facts.emulator.clone(),
        }
    }

    /// A file that names no target has no authority.
    pub fn authority(&self) -> Authority {
        let is_amds = |name: &String| AMD_EMULATORS.iter().any(|amds| name.starts_with(amds));
        match self.target.as_str() {
            "sim" | "" => Authority::Simulator,
            _ if self.device == NO_GPU => Authority::Debugger,
            _ if !self.emulator.as_ref().is_none_or(is_amds) => Authority::OtherEmulator,
            _ if self.emulated => Authority::Emulator,
            _ => Authority::Hardware,
        }
    }

    pub fn outranks(&self, other: &Self) -> bool {
        self.authority() > other.authority()
    }

    pub fn version(&self) -> Version {
        Version::in_line(&self.debugger).unwrap_or_default()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.device == NO_GPU {
            return write!(f, "{} ({NO_GPU}; {})", self.target, self.debugger);
        }
        let emulated = if self.emulated { "emulated " } else { "" };
        let device = self.emulator.as_ref().unwrap_or(&self.device);
        write!(
            f,
            "{} ({emulated}{}, {device}; {})",
            self.target, self.architecture, self.debugger
        )
    }
}

impl fmt::Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Simulator => "sim",
            Self::Debugger => "a debugger with no GPU",
            Self::OtherEmulator => "an emulator that is not AMD's",
            Self::Emulator => "the emulator",
            Self::Hardware => "hardware",
        })
    }
}
