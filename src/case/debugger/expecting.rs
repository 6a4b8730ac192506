//! Verbs that ask and check in one step.

use super::Debugger;
use crate::case::Cx;
use crate::gdb::model::Stop;
use crate::machine::need::Need;
use crate::sys::error::{Error, Result};
use crate::sys::text::multi_line_regex;

impl Debugger {
    pub(in crate::case) fn case(&self) -> &Cx {
        &self.cx
    }

    /// Sends a command that must succeed, and returns its reply. gdb's command line has no
    /// status, so success is a reply that holds a match for `pattern`. Any other is an error.
    #[track_caller]
    pub fn command_expecting(&mut self, command: &str, pattern: &str) -> Result<String> {
        let regex = multi_line_regex(pattern).map_err(|error| Error::Setup(error.to_string()))?;
        let reply = self.command(command)?;
        if regex.is_match(&reply) {
            Ok(reply)
        } else {
            Err(Error::unexpected(format!("a match for /{pattern}/"), reply))
        }
    }

    /// Checks the value of an integer expression. A format may come first: `/x mask`.
    #[track_caller]
    pub fn check_int(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl Into<i128>,
    ) -> Result<()> {
        let actual = self.print_int(expression)?;
        self.cx.check_eq(name, actual, expected.into());
        Ok(())
    }

    /// Sends the commands, and compares them and their replies with the snapshot called `name`.
    #[track_caller]
    pub fn snapshot<const N: usize>(&mut self, name: &str, commands: [&str; N]) -> Result<()> {
        let transcript = self.transcript(&commands)?;
        self.cx.snapshot(name, &transcript);
        Ok(())
    }

    /// Like [`snapshot`](Self::snapshot), for replies that differ with the wave size.
    #[track_caller]
    pub fn snapshot_by_wave_size<const N: usize>(
        &mut self,
        name: &str,
        commands: [&str; N],
    ) -> Result<()> {
        let transcript = self.transcript(&commands)?;
        self.cx.snapshot_by_wave_size(name, &transcript);
        Ok(())
    }
}

impl Cx {
    /// Checks that `stop` is in this function. A failure shows the whole report.
    #[track_caller]
    pub fn check_stop(&self, name: impl AsRef<str>, stop: &Stop, function: &str) -> bool {
        self.judge(name.as_ref(), stop.function() == function, || {
            (format!("a stop in {function}"), stop.text.clone())
        })
    }

    /// Checks that these lanes, and no others, hit the breakpoint of `stop`. It is UNSUPPORTED
    /// under a debugger that has no lanes.
    #[track_caller]
    pub fn check_lanes(
        &self,
        name: impl AsRef<str>,
        stop: &Stop,
        lanes: impl IntoIterator<Item = u32>,
    ) {
        let lanes: Vec<u32> = lanes.into_iter().collect();
        self.given(Need::Lanes).check_eq(name, &stop.lanes, &lanes);
    }
}
