//! A target as plain data: the runner finds it once and hands it to every job.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::sys::environment::Environment;

/// Stands for the device and its architecture where there is none, in snapshots' headers too.
pub(crate) const NO_GPU: &str = "no GPU";

/// The names of the command of AMD's emulator, with which its `--version` begins too.
pub(crate) const AMD_EMULATORS: [&str; 2] = ["mirage", "rocjitsu"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub compiler: Compiler,
    pub debugger: DebuggerTool,
    /// The whole environment of the debugger and the programs.
    pub environment: Environment,
    pub pool: DevicePool,
    /// Set when each job runs inside a program that provides its devices.
    pub launcher: Option<Launcher>,
    /// What the user should know before a run, such as the GPUs that were left out.
    pub notes: Vec<String>,
    /// Set when the jobs play a recording back, and nothing is run.
    pub replay: Option<ReplaySource>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ReplaySource {
    /// Which recording, for reports.
    pub source: String,
    pub target: TargetInfo,
}

impl Target {
    pub fn name(&self) -> &str {
        &self.compiler.target
    }

    /// The variables of a process that may use `devices` alone. With none, it sees every device.
    pub fn environment_for(&self, devices: &[Device]) -> Environment {
        let mut environment = self.environment.clone();
        if self.launcher.is_none() && !devices.is_empty() {
            environment.set(&self.pool.variable, Device::selection(devices));
        }
        environment
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Compiler {
    /// The name of the backend that made this.
    pub target: String,
    pub program: PathBuf,
    /// For programs without device code. `None` if the machine has none.
    pub host_program: Option<PathBuf>,
    /// The flags that every compilation gets, those for the architectures included.
    pub flags: Vec<String>,
    /// The GPUs that it builds for.
    pub architectures: Vec<String>,
    /// What `--version` prints, and then whatever else changes when the compiler or the embedded
    /// runtime does. It is part of every cache key.
    pub identity: String,
    pub environment: Environment,
}

impl Compiler {
    /// The compiler with its environment and its usual flags.
    pub fn command(&self) -> Command {
        let mut command = self.environment.command(&self.program);
        command.args(&self.flags);
        command
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DebuggerTool {
    pub program: PathBuf,
    /// Given on every start, such as `-data-directory` or the script of `sim`.
    pub arguments: Vec<String>,
    /// The first line of `--version`.
    pub version: String,
    pub has_python: bool,
    /// Those of its commands that the backend asked about, as `complete` spells them.
    pub commands: Vec<String>,
    /// Variables that are for the programs alone. Its arguments pass them on.
    pub withheld_variables: Vec<String>,
    /// Whether it is upstream GDB with amd-dbgapi, which has waves but no lanes.
    pub is_upstream: bool,
}

impl DebuggerTool {
    /// The debugger with no arguments yet, in `environment`.
    pub fn command(&self, environment: &Environment) -> Command {
        let mut environment = environment.clone();
        for name in &self.withheld_variables {
            environment.remove(name);
        }
        environment.command(&self.program)
    }

    pub fn knows(&self, command: &str) -> bool {
        self.commands.iter().any(|known| known == command)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DevicePool {
    /// The variable that narrows a process to some devices, such as `ROCR_VISIBLE_DEVICES`.
    pub variable: String,
    /// Variables that would narrow a lease further. `devices` has obeyed them already.
    pub obeyed_variables: Vec<String>,
    pub devices: Vec<Device>,
    /// Set if there are no devices. Only cases that need none can run then.
    pub why_empty: Option<String>,
    /// False where every job has devices of its own: on `sim` without `--devices`, or emulated.
    pub contended: bool,
    /// The architecture of a GPU, in the pool or not, that lets the whole machine debug one process
    /// at a time.
    pub serializing_gpu: Option<String>,
    /// Whether there are several devices, and each can reach the memory of the others.
    pub has_peer_access: bool,
    /// Whether the debugger said that it cannot report these devices' memory faults precisely.
    pub refuses_precise_memory: bool,
    /// What the emulator calls itself, if the devices are an emulator's.
    pub emulator: Option<String>,
    /// Where leases are kept.
    pub lock_folder: PathBuf,
}

impl DevicePool {
    /// Real devices, which `variable` selects, with nothing special about them.
    pub fn new(variable: &str, devices: Vec<Device>, lock_folder: PathBuf) -> Self {
        Self {
            variable: variable.into(),
            obeyed_variables: Vec::new(),
            devices,
            why_empty: None,
            contended: true,
            serializing_gpu: None,
            has_peer_access: false,
            refuses_precise_memory: false,
            emulator: None,
            lock_folder,
        }
    }

    /// The device to name in a report when none is leased. It may say that there is none.
    pub fn typical(&self) -> Device {
        self.devices.first().cloned().unwrap_or_else(|| Device {
            id: String::new(),
            lock_name: String::new(),
            name: NO_GPU.into(),
            architecture: NO_GPU.into(),
            features: Vec::new(),
            wave_size: 0,
            host_native_atomics: false,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Device {
    /// The word that selects this device in the pool's variable.
    pub id: String,
    /// The same for one physical device however it is selected, such as its UUID.
    pub lock_name: String,
    pub name: String,
    /// `gfx90a`, `sm_90` or `x86-64`.
    pub architecture: String,
    /// Such as `xnack-`.
    pub features: Vec<String>,
    pub wave_size: u32,
    pub host_native_atomics: bool,
}

impl Device {
    /// Whether a test can tell them apart only by their ids.
    pub fn is_like(&self, other: &Self) -> bool {
        self.name == other.name
            && self.architecture == other.architecture
            && self.features == other.features
            && self.wave_size == other.wave_size
    }

    /// The value of the pool's variable that selects `devices`.
    pub fn selection(devices: &[Self]) -> String {
        let ids: Vec<&str> = devices.iter().map(|device| device.id.as_str()).collect();
        ids.join(",")
    }
}

/// A backend's hook around each job: an emulator, whose devices last as long as what it runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Launcher {
    /// The device that it emulates, for reports.
    pub device: String,
    pub program: PathBuf,
    /// The arguments that come before the command to run.
    pub run_arguments: Vec<String>,
    /// The arguments with which it frees the devices that killed jobs left behind.
    pub clean_up_arguments: Vec<String>,
    /// How long it may take to end after SIGTERM. SIGKILL would leave its device behind.
    pub grace: Duration,
    /// The default limit for one reply.
    pub reply_limit: Duration,
    /// The default limit for one job.
    pub job_limit: Duration,
    /// How many run at once unless the user says otherwise.
    pub usual_jobs: usize,
    /// How many the machine's memory has room for.
    pub room_for_jobs: usize,
}

impl Launcher {
    /// Runs `program` on a device that lasts as long as it does.
    pub fn command(&self, environment: &Environment, program: impl AsRef<OsStr>) -> Command {
        let mut command = environment.command(&self.program);
        command.args(&self.run_arguments).arg(program);
        command
    }

    pub fn clean_up_command(&self, environment: &Environment) -> Command {
        let mut command = environment.command(&self.program);
        command.args(&self.clean_up_arguments);
        command
    }
}

/// A target as reports name it. It is a part of `results.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TargetInfo {
    pub name: String,
    pub debugger: String,
    /// Empty on a machine with no usable GPU.
    pub architecture: String,
    pub wave_size: u32,
    /// What is emulated: the emulator's profile, or else the architecture.
    pub emulator: Option<String>,
    /// What the emulator calls itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulated_by: Option<String>,
    /// Whether the debugger is upstream GDB with amd-dbgapi.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub upstream_gdb: bool,
    /// The recording, if the results come from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<String>,
}

impl TargetInfo {
    pub fn of(target: &Target) -> Self {
        if let Some(replay) = &target.replay {
            return Self {
                replay_of: Some(replay.source.clone()),
                ..replay.target.clone()
            };
        }
        let mut architectures: Vec<&str> = target
            .pool
            .devices
            .iter()
            .map(|device| &*device.architecture)
            .collect();
        architectures.sort_unstable();
        architectures.dedup();
        let architecture = architectures.join(",");
        let emulated_by = target.pool.emulator.clone();
        let emulator = match &target.launcher {
            Some(launcher) => Some(launcher.device.clone()),
            None => emulated_by.as_ref().map(|_| architecture.clone()),
        };
        Self {
            name: target.name().into(),
            debugger: target.debugger.version.clone(),
            architecture,
            wave_size: target.pool.typical().wave_size,
            emulator,
            emulated_by,
            upstream_gdb: target.debugger.is_upstream,
            replay_of: None,
        }
    }
}

impl std::fmt::Display for TargetInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut emulated = String::new();
        if let Some(what) = &self.emulator {
            emulated += ", emulated";
            if *what != self.architecture {
                emulated += &format!(" {what}");
            }
        }
        if let Some(emulator) = &self.emulated_by {
            emulated += &format!(" by {emulator}");
        }
        let gpu = match self.architecture.as_str() {
            "" => NO_GPU.into(),
            names => format!("{names}, wave size {}", self.wave_size),
        };
        let mut text = format!("{} ({gpu}{emulated}; {})", self.name, self.debugger);
        if let Some(recording) = &self.replay_of {
            text += &format!(", as a replay of {recording}");
        }
        f.write_str(&crate::sys::text::one_line(&text))
    }
}
