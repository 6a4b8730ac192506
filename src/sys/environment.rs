//! The variables that a child process gets.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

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
/// A terminal and a locale in which output is the same for every user.
pub(crate) const PLAIN_TERMINAL: [(&str, &str); 5] = [
    ("TERM", "dumb"),
    ("LC_ALL", "C"),
    ("LANG", "C"),
    ("NO_COLOR", "1"),
    ("INPUTRC", "/dev/null"),
];
/// What a tuned Open MPI needs. Its other variables would make a process a rank.
const MPI_SETTINGS: &[&str] = &["OMPI_MCA_*", "PMIX_MCA_*", "PRTE_MCA_*", "UCX_*"];
const SANITIZER_OPTIONS: [&str; 6] = [
    "ASAN_OPTIONS",
    "TSAN_OPTIONS",
    "UBSAN_OPTIONS",
    "MSAN_OPTIONS",
    "LSAN_OPTIONS",
    "HWASAN_OPTIONS",
];

impl Environment {
    /// For a compiler: a fixed terminal and locale, and those of the user's variables that are
    /// essential, among the target's `own`, or `passed` by the user. `NAME*` is a prefix.
    pub fn for_building(own: &[&str], passed: &[String]) -> Self {
        let mut environment = Self::default();
        environment.inherit(INHERITED);
        // A relocated Open MPI finds its files by this.
        environment.inherit(&["OPAL_PREFIX"]);
        environment.inherit(own);
        for (name, value) in PLAIN_TERMINAL {
            environment.set(name, value);
        }
        environment.inherit(passed);
        environment
    }

    /// For debuggers and programs: the same, with what MPI and sanitized builds need.
    pub fn for_running(own: &[&str], passed: &[String]) -> Self {
        let mut environment = Self::for_building(own, passed);
        environment.inherit(MPI_SETTINGS);
        environment.inherit(&SANITIZER_OPTIONS);
        environment.inherit(&["ASAN_SYMBOLIZER_PATH"]);
        // Of two settings the later wins, so these yield to the user's.
        environment.prepend_text("ASAN_OPTIONS", "detect_leaks=0");
        for name in SANITIZER_OPTIONS {
            environment.prepend_text(name, "halt_on_error=0");
        }
        environment
    }

    /// Sends sanitizers' reports to files `sanitizer.PID` in the working directory, where they
    /// stay out of transcripts and the runner finds them. That beats a `log_path` of the user's.
    pub fn with_sanitizer_files(mut self) -> Self {
        for name in SANITIZER_OPTIONS {
            self.append_text(name, "log_path=sanitizer");
        }
        self
    }

    /// Keeps those files in `folder`, wherever a process has its working directory.
    pub fn keep_sanitizer_files_in(&mut self, folder: &Path) {
        let path = folder.join("sanitizer").display().to_string();
        // The sanitizers know both quotes, and no escapes.
        let Some(quote) = ['"', '\''].into_iter().find(|quote| !path.contains(*quote)) else {
            return;
        };
        for name in SANITIZER_OPTIONS {
            self.append_text(name, &format!("log_path={quote}{path}{quote}"));
        }
    }

    /// Tells a program how to scale its waits, and when to give up. A `watchdog` of zero is none.
    pub fn set_time_limits(&mut self, factor: f64, watchdog: Duration) {
        self.set("GDBCASES_TIMEOUT_FACTOR", factor.to_string());
        self.set("GDBCASES_WATCHDOG_SECONDS", watchdog.as_secs().to_string());
    }

    fn inherit(&mut self, patterns: &[impl AsRef<str>]) {
        for (name, value) in std::env::vars_os() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && patterns
                    .iter()
                    .any(|pattern| matches(pattern.as_ref(), name))
            {
                self.set(name, value);
            }
        }
    }

    /// The variables that can change what a tool does, for a cache's key. Search paths are not
    /// among them, since the tools that they lead to are told apart by their files.
    pub fn settings(&self) -> String {
        let mut settings = self.0.clone();
        settings.retain(|name, _| !INHERITED.contains(&name.as_str()));
        format!("{settings:?}")
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The folders of a search path.
    pub fn folders(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.get(name).into_iter().flat_map(std::env::split_paths)
    }

    /// Puts `folders` first in a search path.
    pub fn prepend(&mut self, name: &str, folders: &[PathBuf]) {
        for folder in folders.iter().rev() {
            self.prepend_text(name, &folder.to_string_lossy());
        }
    }

    /// Puts `folders` last in a search path.
    pub fn append(&mut self, name: &str, folders: &[PathBuf]) {
        for folder in folders {
            self.append_text(name, &folder.to_string_lossy());
        }
    }

    fn prepend_text(&mut self, name: &str, first: &str) {
        match self.get(name) {
            None | Some("") => self.set(name, first),
            Some(rest) => self.set(name, format!("{first}:{rest}")),
        }
    }

    fn append_text(&mut self, name: &str, last: &str) {
        match self.get(name) {
            None | Some("") => self.set(name, last),
            Some(rest) => self.set(name, format!("{rest}:{last}")),
        }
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

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == pattern,
    }
}
