//! The lines of a recording. `docs/reference.md` describes them.
//!
//! People keep these files, so a change that an older one would not survive needs a new format
//! number, and a step in [`RecordedEvent::upgrade`].

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::privacy::{PrivacyMask, PrivateNames};
use crate::machine::target::{Device, DevicePool, TargetInfo};
use crate::results::test_id::TestId;
use crate::sys::text::re;

pub(super) const FORMAT: u32 = 2;

/// The first line.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordingHeader {
    pub format: u32,
    pub target: TargetInfo,
    /// RFC 3339.
    pub started: String,
    pub compiler: String,
    pub suite: String,
}

/// One thing that passed between a case and the world. Processes are numbered from 0, in the order
/// in which the case started them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RecordedEvent {
    /// The events up to the next of these are this case's.
    Case(TestId),
    /// The run ended before the case had.
    NotRun,
    /// The case's variants ran at once, and the numbers of processes start again here.
    Part,
    /// What packing must mask. It stays in the job's folder, and is in no recording.
    Private(Box<PrivateNames>),
    /// What the machine said when it was asked for a need, a build or GPUs.
    Answer {
        question: Question,
        answer: Box<RawValue>,
    },
    Started {
        pid: u32,
        arguments: Vec<String>,
    },
    Sent(usize, String),
    /// A command of the driver's own, which a later release may leave out.
    Housekeeping(usize, String),
    Said(usize, String),
    Printed(usize, String),
    /// What the program had printed when the case looked without waiting.
    Drained(usize, String),
    /// The debugger waited for an answer to a question.
    Waiting(usize),
    /// A wait ran out.
    Silence(usize),
    /// The case's own time had run out.
    OutOfTime(usize),
    Terminated(usize),
    Exited(usize, i32),
    Killed(usize, String),
    /// The case said more than is kept.
    Cut,
}

impl RecordedEvent {
    /// The process that it is about.
    pub(super) fn process(&self) -> Option<usize> {
        match self {
            Self::Sent(number, _)
            | Self::Housekeeping(number, _)
            | Self::Said(number, _)
            | Self::Printed(number, _)
            | Self::Drained(number, _)
            | Self::Waiting(number)
            | Self::Silence(number)
            | Self::OutOfTime(number)
            | Self::Terminated(number)
            | Self::Exited(number, _)
            | Self::Killed(number, _) => Some(*number),
            _ => None,
        }
    }

    /// An event of a recording in `format`, as today's format has it.
    pub(super) fn upgrade(self, format: u32) -> Self {
        // Format 1 did not mark the driver's own commands. These are all that it had.
        let housekeeping = re!(concat!(
            r#"^(\d+-interpreter-exec console ")?"#,
            "(info inferiors|info threads|show non-stop|thread apply all -c backtrace",
            r#"|set cuda coalescing \w+|info cuda (kernels|threads.*))"?\n$"#
        ));
        match self {
            Self::Sent(number, line) if format == 1 && housekeeping.is_match(&line) => {
                Self::Housekeeping(number, line)
            }
            other => other,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    /// The GPUs from which the job's leases come.
    Machine,
    /// By the need's name.
    Need(String),
    /// By the program's sources and flags.
    Build(String),
    /// A hash of the text of a program, which is named as for its build.
    Sources(String),
    Gpus,
    /// Sanitizers' logs and core files, after the debugger with this id or at the case's end.
    #[serde(rename = "aftermath")]
    CrashFiles(Option<u32>),
    /// The rank that a launcher gave the process with this id.
    Rank(u32),
    /// The text of a file in the case's folder.
    File(String),
    /// Whether the case's own time has run out.
    OutOfTime,
}

impl Question {
    /// As a recording has it, so that it is the same on every machine.
    pub(super) fn without_folders(&self, folders: &PrivacyMask) -> Self {
        match self {
            Self::Build(program) => Self::Build(folders.apply(program)),
            Self::Sources(program) => Self::Sources(folders.apply(program)),
            Self::File(name) => Self::File(folders.apply(name)),
            other => other.clone(),
        }
    }
}

/// A GPU, with nothing that tells which one it is.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedDevice {
    name: String,
    architecture: String,
    features: Vec<String>,
    pub(super) wave_size: u32,
}

impl RecordedDevice {
    pub fn of(device: &Device) -> Self {
        Self {
            name: device.name.clone(),
            architecture: device.architecture.clone(),
            features: device.features.clone(),
            wave_size: device.wave_size,
        }
    }

    /// Stands for a GPU of which a recording has only its header's words.
    pub(super) fn typical_of(target: &TargetInfo) -> Option<Self> {
        let architecture = target.architecture.split(',').next()?;
        (!architecture.is_empty()).then(|| Self {
            name: architecture.into(),
            architecture: architecture.into(),
            features: Vec::new(),
            wave_size: target.wave_size,
        })
    }

    pub fn numbered(self, number: usize) -> Device {
        Device {
            id: number.to_string(),
            lock_name: String::new(),
            name: self.name,
            architecture: self.architecture,
            features: self.features,
            wave_size: self.wave_size,
            host_native_atomics: false,
        }
    }
}

/// What of a machine decides when a case takes its lease, and what it is told before that.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RecordedMachine {
    pub devices: Vec<RecordedDevice>,
    pub why_empty: Option<String>,
    pub contended: bool,
}

impl RecordedMachine {
    pub fn of(pool: &DevicePool) -> Self {
        Self {
            devices: pool.devices.iter().map(RecordedDevice::of).collect(),
            why_empty: pool.why_empty.clone(),
            contended: pool.contended,
        }
    }

    pub fn into_pool(self) -> DevicePool {
        let devices = self.devices.into_iter().zip(0..);
        let devices = devices.map(|(device, number)| device.numbered(number));
        DevicePool {
            why_empty: self.why_empty,
            contended: self.contended,
            ..DevicePool::new("", devices.collect(), PathBuf::new())
        }
    }
}
