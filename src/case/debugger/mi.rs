//! A debugger that speaks GDB/MI.

use std::path::PathBuf;
use std::rc::Rc;

use super::Location;
use super::running::RunningDebugger;
use crate::case::Cx;
use crate::gdb::parse::mi::MiRecord;
use crate::gdb::session::{MiReply, MiSession};
use crate::sys::error::{Error, Result};

/// A debugger that speaks GDB/MI. Dropping it makes it quit, which is judged as for a
/// [`Debugger`](super::Debugger).
pub struct MiDebugger {
    pub(super) cx: Cx,
    pub(super) running: Rc<RunningDebugger<MiSession>>,
    pub(super) sources: Vec<PathBuf>,
}

impl MiDebugger {
    /// Sends a command, and reads up to its result record, which may be `^error`.
    #[track_caller]
    pub fn command(&mut self, command: &str) -> Result<MiReply> {
        self.cx.note_site();
        self.running.dialogue().command(command)
    }

    /// The result record of a command that must not fail.
    #[track_caller]
    pub fn query(&mut self, command: &str) -> Result<MiRecord> {
        let result = self.command(command)?.result;
        match result["msg"].text().filter(|_| result.class == "^error") {
            Some(message) => Err(Error::unexpected("that the command succeeds", message)),
            None => Ok(result),
        }
    }

    /// `-break-insert -f LOCATION`. Returns the result record.
    #[track_caller]
    pub fn break_at(&mut self, location: impl Into<Location>) -> Result<MiRecord> {
        let location = location.into();
        let place = location.spell_for_mi(&self.sources)?;
        let result = self.query(&format!("-break-insert -f {place}"))?;
        if location.is_on_gpu()
            && let Some(number) = result["bkpt"]["number"].text()
        {
            self.running
                .dialogue()
                .gpu_breakpoints
                .insert(number.into());
        }
        Ok(result)
    }

    /// The line that has this marker.
    pub fn line_of(&self, marker: &str) -> Result<u32> {
        Ok(super::location::find_marker(marker, &self.sources)?.1)
    }

    /// Runs a command that resumes the program, and returns the next `*stopped` record.
    #[track_caller]
    pub fn resume(&mut self, command: &str) -> Result<MiRecord> {
        self.query(command)?;
        self.wait_for_stop()
    }

    /// The oldest `*stopped` record that has not been returned yet.
    #[track_caller]
    pub fn wait_for_stop(&mut self) -> Result<MiRecord> {
        self.cx.note_site();
        let stop = self.running.dialogue().next_stop()?;
        if let Some(number) = stop["bkptno"].text()
            && self.running.dialogue().gpu_breakpoints.contains(number)
            && self.is_on_the_host(&stop)
        {
            let expected = format!("that a wave hits breakpoint {number}, and no host thread");
            let session = self.running.dialogue();
            return Err(Error::unexpected(expected, session.channel.last_words()));
        }
        Ok(stop)
    }

    /// Judges by the record alone: a command of ours would be missing from older recordings.
    fn is_on_the_host(&self, stop: &MiRecord) -> bool {
        let backend = self.cx.context().settings.backend();
        let Some(of_gpu) = backend.dialect().gpu_architecture_in_mi() else {
            return false;
        };
        if backend.is_simulated() {
            // Its waves have the host's architecture, but the main thread is never one.
            return stop["thread-id"].text() == Some("1");
        }
        let architecture = stop["frame"]["arch"].text();
        architecture.is_some_and(|name| !name.starts_with(of_gpu))
    }
}
