//! The command that starts a debugger.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::Interface;
use super::framer::PROMPT_SETTING;
use crate::machine::target::DebuggerTool;
use crate::sys::environment::Environment;

/// What every start of `debugger` begins with.
pub(crate) fn usual_arguments(debugger: &DebuggerTool) -> impl Iterator<Item = &str> {
    let own = debugger.arguments.iter().map(String::as_str);
    ["-nw", "-nx", "-q"].into_iter().chain(own)
}

pub(crate) struct DebuggerLaunch<'a> {
    pub debugger: &'a DebuggerTool,
    pub environment: &'a Environment,
    pub folder: &'a Path,
    pub interface: Interface,
    /// For the debugger, after ours. They may end with `--args` and the program's.
    pub arguments: &'a [OsString],
}

impl DebuggerLaunch<'_> {
    /// As a person would start it, with the usual prompt and one terminal.
    pub fn by_hand(&self) -> Command {
        let mut command = self.with_settings();
        command.args(self.arguments);
        command
    }

    /// As the driver starts it: the program gets `terminal`, and the prompt is marked.
    pub fn driven(&self, terminal: &Path) -> Command {
        let mut command = self.with_settings();
        command.arg("--tty").arg(terminal);
        if self.interface == Interface::CommandLine {
            command.args(["-iex", &format!("set prompt {PROMPT_SETTING}")]);
        }
        command.args(self.arguments);
        command
    }

    fn with_settings(&self) -> Command {
        let mut command = self.debugger.command(self.environment);
        command
            .current_dir(self.folder)
            .args(usual_arguments(self.debugger));
        for setting in ["set height 0", "set width 0", "set interactive-mode on"] {
            command.args(["-iex", setting]);
        }
        if self.interface == Interface::Mi {
            command.arg("-i=mi");
        }
        command
    }
}
