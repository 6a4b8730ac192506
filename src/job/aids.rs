//! What helps a person to debug the debugger. Cases and `.exp` files get it, and our probes do not.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::expectation::Pattern;
use crate::machine::target::Target;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::text::quote;
use crate::sys::{files, timed_command};

const SCRIPT_FILE: &str = "gdb.wrapper";
const LOG_COMMANDS_FILE: &str = "gdb.debug-commands";
const LOG_FILE: &str = "gdb.debug";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DebuggingAids {
    /// The tool under which debuggers run, with its arguments.
    pub wrapper: Vec<String>,
    /// More arguments for each debugger.
    pub arguments: Vec<String>,
    /// What follows `set debug`.
    pub log_topics: Vec<String>,
    /// The check or the command before which a case waits for the user.
    pub pause_before: Option<Pattern>,
    /// Whether the user gets the debugger at the first failure.
    pub takes_over: bool,
    /// Set for a debugger that is a script, as `rocgdb` is. The tool would watch only the shell.
    pub behind_script: Option<RealDebugger>,
}

/// What a debugger's script ends up running.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RealDebugger {
    /// Those that the script sets, as `NAME=VALUE`.
    variables: Vec<String>,
    words: Vec<String>,
}

impl DebuggingAids {
    pub fn needs_the_user(&self) -> bool {
        self.takes_over || self.pause_before.is_some()
    }

    /// For a test that reads gdb's debug output itself, and would miss it if it went to our file.
    pub fn without_logs(&self) -> Self {
        Self {
            log_topics: Vec::new(),
            ..self.clone()
        }
    }

    /// Finds the tool and the real debugger, and refuses a log that this debugger does not have.
    pub fn prepare(&mut self, target: &Target, limit: Duration) -> Result<()> {
        if let Some(tool) = self.wrapper.first_mut() {
            let missing = || Error::Setup(format!("--wrap: there is no program {tool:?}"));
            let found = target.environment.find(&tool).ok_or_else(missing)?;
            *tool = files::absolute(&found)?.to_string_lossy().into();
            self.behind_script = RealDebugger::behind(target, limit)?;
        }
        for setting in self.log_settings() {
            let mut probe = target.debugger.command(&target.environment);
            probe.args(["-nx", "-batch", "-ex", &setting]);
            timed_command::answer(&mut probe, limit)
                .map_err(|error| Error::Setup(format!("--debug-log: {error}")))?;
        }
        Ok(())
    }

    /// Writes a script into the test's `folder` that starts `debugger` with these aids, and passes
    /// its own arguments on. `None` if the debugger can be started as it is.
    pub fn write_script(&self, debugger: &Path, folder: &Path) -> Result<Option<PathBuf>> {
        if self.wrapper.is_empty() && self.arguments.is_empty() && self.log_topics.is_empty() {
            return Ok(None);
        }
        let mut words = vec!["exec".to_owned()];
        if let Some(real) = &self.behind_script {
            words.push("env".into());
            words.extend(real.variables.iter().map(quote));
        }
        if let [tool, arguments @ ..] = &self.wrapper[..] {
            words.push(quote(tool));
            words.extend(default_options(tool, arguments, folder));
            words.extend(arguments.iter().map(quote));
        }
        match &self.behind_script {
            Some(real) => words.extend(real.words.iter().map(quote)),
            None => words.push(quote(debugger)),
        }
        if !self.log_topics.is_empty() {
            words.extend(["-ix".into(), quote(self.write_log_commands(folder)?)]);
        }
        words.extend(self.arguments.iter().map(quote));
        let script = folder.join(SCRIPT_FILE);
        files::replace_executable(&script, &format!("#!/bin/sh\n{} \"$@\"\n", words.join(" ")))?;
        Ok(Some(script))
    }

    /// gdb says nothing of commands that it reads from a file, so no reply changes.
    fn write_log_commands(&self, folder: &Path) -> Result<PathBuf> {
        let mut commands = vec![
            format!("set logging file {}", folder.join(LOG_FILE).display()),
            "set logging debugredirect on".into(),
            "set logging enabled on".into(),
        ];
        commands.extend(self.log_settings());
        let path = folder.join(LOG_COMMANDS_FILE);
        files::replace(&path, commands.join("\n") + "\n")?;
        Ok(path)
    }

    fn log_settings(&self) -> impl Iterator<Item = String> {
        self.log_topics.iter().map(|topic| match topic.trim() {
            with_value if with_value.contains(' ') => format!("set debug {with_value}"),
            topic => format!("set debug {topic} 1"),
        })
    }
}

/// A tool that wrote to the debugger's terminal would change its replies. These options come before
/// the user's, which so override them. `$$` is left for the shell.
fn default_options(tool: &str, arguments: &[String], folder: &Path) -> Vec<String> {
    let is_output = |word: &String| word.starts_with("-o") || word.starts_with("--output");
    match Path::new(tool).file_name().and_then(OsStr::to_str) {
        Some("valgrind") => vec![
            format!(
                "--log-file={}.$$",
                quote(folder.join("valgrind")).replace('%', "%%")
            ),
            "--child-silent-after-fork=yes".into(),
            "--error-exitcode=99".into(),
        ],
        Some("strace") if !arguments.iter().any(is_output) => {
            vec![format!("-o {}.$$", quote(folder.join("strace")))]
        }
        _ => Vec::new(),
    }
}

impl RealDebugger {
    /// `None` if the target's debugger is no script.
    fn behind(target: &Target, limit: Duration) -> Result<Option<Self>> {
        let program = &target.debugger.program;
        let mut start = [0; 2];
        let file = std::fs::File::open(program).cannot_at("read", program)?;
        if std::os::unix::fs::FileExt::read_exact_at(&file, &mut start, 0).is_err()
            || &start != b"#!"
        {
            return Ok(None);
        }
        // The parent of the shell that gdb starts is gdb itself. Lists in /proc end in NUL.
        let ask = "shell readlink -z /proc/$PPID/exe; cat /proc/$PPID/cmdline /proc/$PPID/environ";
        let mut probe = target.debugger.command(&target.environment);
        let ours = ["-nx", "-batch", "-ex", ask];
        let answer = timed_command::answer(probe.args(ours), limit)?;
        let words: Vec<&str> = answer.split_terminator('\0').collect();
        let at = words.windows(ours.len()).position(|part| part == ours);
        let Some(([exe, _name, added @ ..], rest)) = at.map(|at| words.split_at(at)) else {
            let program = program.display();
            return Err(Error::Setup(format!(
                "--wrap: cannot tell which program the script {program} starts; name that one with --gdb"
            )));
        };
        let is_new = |entry: &&&str| {
            let variable = entry.split_once('=');
            variable.is_some_and(|(name, value)| target.environment.get(name) != Some(value))
        };
        let variables = rest[ours.len()..].iter().filter(is_new);
        // The script may have printed lines of its own before gdb's answer.
        let exe = exe.lines().next_back().unwrap_or_default();
        Ok(Some(Self {
            variables: variables.map(|&entry| entry.into()).collect(),
            words: [exe].iter().chain(added).map(|&word| word.into()).collect(),
        }))
    }
}
