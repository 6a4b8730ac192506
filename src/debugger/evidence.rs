//! What a timeout leaves in the log before anything is killed.

use std::time::Duration;

use super::Session;
use crate::case::Deadline;
use crate::event::Speaker;
use crate::{Error, Result};

/// For each attempt. The runner allows a case that holds a lease this much more, several times.
pub(crate) const ATTEMPT_LIMIT: Duration = Duration::from_secs(3);
pub(super) const CTRL_C: &[u8] = b"\x03";

impl Session {
    /// Gathers evidence, and returns the timeout as an error.
    pub(super) fn give_up(&mut self, deadline: Deadline, awaited: &str) -> Error {
        let error = deadline.missed(awaited, self.framer.pending());
        self.host.log_processes();
        if self.uses_readline && self.broken.is_none() {
            let command = self.host.last_command.take();
            if !matches!(self.log_backtraces(), Ok(true)) {
                self.host.say(
                    Speaker::Driver,
                    "The debugger does not answer, so there are no backtraces.\n",
                );
            }
            self.host.last_command.replace(command);
        }
        self.break_with(error)
    }

    /// Whether the debugger answered.
    fn log_backtraces(&mut self) -> Result<bool> {
        let limit = self
            .host
            .setup
            .limits
            .scale(ATTEMPT_LIMIT)
            .max(ATTEMPT_LIMIT);
        if self.is_busy {
            self.terminal.write(CTRL_C);
            if self.reply_by(Deadline::after(limit))?.is_none() {
                return Ok(false);
            }
        }
        if self.is_non_stop || self.is_running_in_background {
            self.send(
                if self.is_non_stop {
                    "interrupt -a"
                } else {
                    "interrupt"
                },
                false,
            )?;
            if self.reply_by(Deadline::after(limit))?.is_none() {
                return Ok(false);
            }
            // A thread that will not stop is evidence too.
            self.until(Deadline::after(limit / 3), |session| {
                session.framer.pending().contains("Thread").then_some(())
            })?;
        }
        let deadline = Deadline::after(limit);
        for command in self.dialect.where_all_are() {
            self.send(command, false)?;
            if self.reply_by(deadline)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
