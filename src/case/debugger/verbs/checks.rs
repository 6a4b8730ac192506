//! The verbs that send a command and judge its reply.

use std::fmt::Debug;

use super::Debugger;
#[cfg(doc)]
use crate::case::Cx;
use crate::case::{DebuggerGiven, snapshots};
use crate::gdb::model::{Dim3, LaneFilter, Stop};
use crate::gdb::session::{Ending, State};
use crate::machine::need::Need;
use crate::sys::error::{Error, Result};

/// Checks. One that fails is reported, and the case goes on.
impl Debugger {
    /// Sends a command, and checks its reply as [`Cx::check_match`] does.
    #[track_caller]
    pub fn check(
        &mut self,
        name: impl AsRef<str>,
        command: &str,
        pattern: &str,
    ) -> Result<Option<Vec<String>>> {
        self.cx.pause_before(name.as_ref(), "");
        let reply = self.reply_to(command)?;
        Ok(self.cx.check_match(name, &reply, pattern))
    }

    /// Sends a command, and checks that its whole reply is `expected`, but for the last newline.
    #[track_caller]
    pub fn check_reply(
        &mut self,
        name: impl AsRef<str>,
        command: &str,
        expected: &str,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let reply = self.reply_to(command)?;
        self.cx.check_eq(name, reply.trim_end(), expected);
        Ok(())
    }

    /// `print EXPRESSION`. Checks that the value is this integer. Any other reply, such as
    /// `<optimized out>` or `No symbol`, fails this check alone.
    #[track_caller]
    pub fn check_int(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl Into<i128>,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print_int(expression);
        self.check_read(name.as_ref(), actual, expected.into())
    }

    /// `print EXPRESSION`. Like [`check_int`](Self::check_int), for an array of integers.
    #[track_caller]
    pub fn check_ints(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl IntoIterator<Item: Into<i128>>,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print(expression).and_then(|value| value.ints());
        let expected = expected.into_iter().map(Into::into).collect();
        self.check_read(name.as_ref(), actual, expected)
    }

    /// `print EXPRESSION`. Like [`check_int`](Self::check_int), for the contents of a string.
    #[track_caller]
    pub fn check_string(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: &str,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print(expression).and_then(|value| value.string());
        self.check_read(name.as_ref(), actual, expected.into())
    }

    /// `print EXPRESSION`. Like [`check_int`](Self::check_int), for `threadIdx` and its kin.
    #[track_caller]
    pub fn check_dim3(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: Dim3,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print(expression).and_then(|value| value.dim3());
        self.check_read(name.as_ref(), actual, expected)
    }

    /// `lane apply all print EXPRESSION`. Checks that it visits these `lanes` and no others, and
    /// that each prints the integer that `expected` gives for its number.
    #[track_caller]
    pub fn check_on_lanes<T: Into<i128>>(
        &mut self,
        name: impl AsRef<str>,
        filter: LaneFilter,
        expression: &str,
        lanes: impl IntoIterator<Item = u32>,
        expected: impl Fn(u32) -> T,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let show = |(lane, value): (u32, i128)| format!("lane {lane} = {value}");
        let actual = self.ints_on_lanes(filter, expression);
        let actual = actual.map(|values| Vec::from_iter(values.into_iter().map(show)));
        let expected = lanes
            .into_iter()
            .map(|lane| show((lane, expected(lane).into())));
        self.check_read(name.as_ref(), actual, expected.collect())
    }

    /// `backtrace`. Checks that its frames are of these functions, from the innermost out.
    #[track_caller]
    pub fn check_backtrace(&mut self, name: impl AsRef<str>, functions: &[&str]) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.function_names();
        let expected = functions.iter().map(|&function| function.into()).collect();
        self.check_read(name.as_ref(), actual, expected)
    }

    /// `thread`. Checks that a wave is selected, and no host thread.
    #[track_caller]
    pub fn check_on_wave(&mut self, name: impl AsRef<str>) -> Result<()> {
        self.check_selection(name.as_ref(), true)
    }

    /// `thread`. Checks that a host thread is selected, and no wave.
    #[track_caller]
    pub fn check_on_host(&mut self, name: impl AsRef<str>) -> Result<()> {
        self.check_selection(name.as_ref(), false)
    }

    /// Checks all that the program has printed, as [`Cx::check_match`] does.
    #[track_caller]
    pub fn check_output(&self, name: impl AsRef<str>, pattern: &str) -> Result<()> {
        self.cx.check_match(name, &self.program_output()?, pattern);
        Ok(())
    }

    /// Checks that `stop` is on the line that has this marker.
    #[track_caller]
    pub fn check_at(&self, name: impl AsRef<str>, stop: &Stop, marker: &str) -> Result<()> {
        let line = self.line_of(marker)?;
        self.cx.judge(name.as_ref(), stop.line == Some(line), || {
            (
                format!("a stop at line {line}, `// {marker}`"),
                stop.text.clone(),
            )
        });
        Ok(())
    }

    /// Sends the commands, and compares them and their replies with the snapshot called `name`.
    #[track_caller]
    pub fn snapshot<const N: usize>(&mut self, name: &str, commands: [&str; N]) -> Result<()> {
        self.cx.pause_before(&snapshots::check_name(name), "");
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
        self.cx.pause_before(&snapshots::check_name(name), "");
        let transcript = self.transcript(&commands)?;
        self.cx.snapshot_by_wave_size(name, &transcript);
        Ok(())
    }

    /// Makes the check that follows UNSUPPORTED on a target that lacks `need`. Its command is
    /// then not sent.
    pub fn given(&mut self, need: Need) -> DebuggerGiven<'_> {
        DebuggerGiven { gdb: self, need }
    }

    #[track_caller]
    fn check_selection(&mut self, name: &str, wants_wave: bool) -> Result<()> {
        self.cx.pause_before(name, "");
        let holds = self.is_on_wave()? == wants_wave;
        let expected = if wants_wave {
            "a wave"
        } else {
            "a host thread"
        };
        self.cx.judge(name, holds, || {
            (
                format!("that {expected} is selected"),
                self.last_transcript(),
            )
        });
        Ok(())
    }

    /// Compares what was read. A reply of the wrong form is a wrong value, while a debugger that
    /// has broken down still ends the case.
    #[track_caller]
    fn check_read<T: PartialEq + Debug>(
        &self,
        name: &str,
        read: Result<T>,
        expected: T,
    ) -> Result<()> {
        let can_go_on = self.running.dialogue().channel.state == State::Waiting(Ending::Prompt);
        match read {
            Err(Error::Unexpected { actual, .. }) if can_go_on => {
                self.cx
                    .judge(name, false, || (format!("{expected:?}"), actual))
            }
            read => self.cx.check_eq(name, read?, expected),
        };
        Ok(())
    }
}
