//! A target as plain data: the runner finds it once and hands it to every case.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::Backend;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub compiler: Compiler,
    pub debugger: DebuggerTool,
    /// The whole environment of the debugger and the programs.
    pub environment: Environment,
    pub pool: DevicePool,
    /// Set when every case runs inside its own emulator.
    pub emulator: Option<Emulator>,
}

impl Target {
    pub fn name(&self) -> &str {
        &self.compiler.target
    }

    pub fn backend(&self) -> &'static dyn Backend {
        self.compiler.backend()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Compiler {
    /// The name of the backend that made this.
    pub target: String,
    pub program: PathBuf,
    /// The flags that every compilation gets, architectures included.
    pub flags: Vec<String>,
    /// Changes whenever the compiler or the embedded runtime does. Part of every cache key.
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

    pub fn backend(&self) -> &'static dyn Backend {
        super::named(&self.target).expect("a compiler names the backend that made it")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DebuggerTool {
    pub program: PathBuf,
    /// Given on every start, such as `-data-directory` or the script of `sim`.
    pub arguments: Vec<String>,
    /// The first line of `--version`.
    pub version: String,
    pub has_python: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct DevicePool {
    /// The variable that narrows a process to some devices, such as `ROCR_VISIBLE_DEVICES`.
    pub variable: String,
    /// Never empty.
    pub devices: Vec<Device>,
    /// False where every case has devices of its own: on `sim` without `--devices`, or emulated.
    pub contended: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Device {
    /// What selects it in the pool's variable.
    pub id: String,
    /// The same for one physical device however it is selected, such as its PCI address.
    pub lock_name: String,
    pub name: String,
    /// `gfx90a`, `sm_90` or `x86-64`.
    pub architecture: String,
    pub wave_size: u32,
    pub host_native_atomics: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Emulator {
    pub mirage: PathBuf,
    /// `mi300x`, `mi350x` or `mi450x`.
    pub profile: String,
}

impl Emulator {
    /// Runs `program` on an emulated GPU that lasts as long as it does.
    pub fn command(&self, environment: &Environment, program: &Path) -> Command {
        let mut command = environment.command(&self.mirage);
        command
            .args(["run", "--profile", &self.profile, "--"])
            .arg(program);
        command
    }
}

/// Every variable that a child process gets. Nothing else is inherited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Environment(pub BTreeMap<String, String>);

/// What tools need in order to start, and cannot change a transcript.
const INHERITED: &[&str] = &[
    "PATH",
    "LD_LIBRARY_PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "TMPDIR",
];

impl Environment {
    /// A fixed terminal and locale, plus the user's variables that are essential or whose names
    /// begin with one of `prefixes`.
    pub fn scrubbed(prefixes: &[&str]) -> Self {
        let wanted = |name: &str| {
            INHERITED.contains(&name) || prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        let mut environment = Self(
            std::env::vars_os()
                .filter_map(|(name, value)| {
                    Some((name.into_string().ok()?, value.into_string().ok()?))
                })
                .filter(|(name, _)| wanted(name))
                .collect(),
        );
        for (name, value) in [
            ("TERM", "dumb"),
            ("LC_ALL", "C"),
            ("LANG", "C"),
            ("NO_COLOR", "1"),
            ("INPUTRC", "/dev/null"),
        ] {
            environment.set(name, value);
        }
        environment
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Puts `folders` first in a search path.
    pub fn prepend(&mut self, name: &str, folders: impl IntoIterator<Item = PathBuf>) {
        let folders = folders
            .into_iter()
            .map(|folder| folder.to_string_lossy().into_owned());
        let rest = self
            .get(name)
            .filter(|rest| !rest.is_empty())
            .map(String::from);
        self.set(name, folders.chain(rest).collect::<Vec<_>>().join(":"));
    }

    /// The executable that `name` means here.
    pub fn find(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_in(
            name,
            self.get("PATH"),
            std::env::current_dir().unwrap_or_default(),
        )
        .ok()
    }

    /// A command that runs `program` in exactly this environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.0);
        command
    }
}
