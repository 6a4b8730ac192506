//! A debugger that speaks GDB/MI.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::{Location, Session};
use crate::case::Deadline;
use crate::parse::mi::{MiRecord, record};
use crate::parse::unescape;
use crate::text::tail;
use crate::{Error, Result};

/// Without readline, the terminal cuts a longer line short and gdb runs what is left.
const LONGEST_COMMAND: usize = 4095;

/// A debugger that speaks GDB/MI. Dropping it kills it.
pub struct MiDebugger {
    session: Session,
    sources: Vec<PathBuf>,
    stops: VecDeque<MiRecord>,
    /// The end of what has been read, in case the debugger dies.
    last_words: String,
}

/// All that the debugger printed for one MI command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MiReply {
    /// `^done`, `^running` or `^error`, with its results.
    pub result: MiRecord,
    /// The asynchronous records before it, but for `*stopped`.
    pub notices: Vec<MiRecord>,
    /// The text of the console stream.
    pub console: String,
}

impl MiDebugger {
    pub(super) fn start(session: Session, sources: Vec<PathBuf>, patience: u32) -> Result<Self> {
        let mut debugger = Self {
            session,
            sources,
            stops: VecDeque::new(),
            last_words: String::new(),
        };
        let deadline = debugger.session.host.deadline(patience);
        while debugger.next_line(deadline, "the first prompt")?.trim_end() != "(gdb)" {}
        Ok(debugger)
    }

    /// Sends a command, and reads up to its result record, which may be `^error`.
    #[track_caller]
    pub fn command(&mut self, command: &str) -> Result<MiReply> {
        self.session.host.note_site();
        if command.len() >= LONGEST_COMMAND {
            return Err(Error::Setup(format!(
                "an MI command must be shorter than {LONGEST_COMMAND} bytes"
            )));
        }
        self.session.is_busy = false;
        self.session.send(command, true)?;
        let (deadline, mut notices, mut console) =
            (self.session.host.deadline(1), Vec::new(), String::new());
        loop {
            let line = self.next_line(deadline, "a result record")?;
            console.extend(
                line.strip_prefix("~\"")
                    .and_then(|text| text.strip_suffix('"'))
                    .map(unescape),
            );
            match record(&line) {
                Some(result) if result.class.starts_with('^') => {
                    return Ok(MiReply {
                        result,
                        notices,
                        console,
                    });
                }
                Some(stop) if stop.class == "*stopped" => self.stops.push_back(stop),
                other => notices.extend(other),
            }
        }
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

    /// Sets a breakpoint, which may be pending, and returns the result record.
    #[track_caller]
    pub fn break_at(&mut self, location: impl Into<Location>) -> Result<MiRecord> {
        self.query(&format!(
            "-break-insert -f \"{}\"",
            location.into().spell(&self.sources)?
        ))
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
        self.session.host.note_site();
        let deadline = self.session.host.deadline(1);
        loop {
            if let Some(stop) = self.stops.pop_front() {
                return Ok(stop);
            }
            let line = self.next_line(deadline, "a *stopped record")?;
            self.stops
                .extend(record(&line).filter(|record| record.class == "*stopped"));
        }
    }

    fn next_line(&mut self, deadline: Deadline, awaited: &str) -> Result<String> {
        let line = match self
            .session
            .until(deadline, |session| session.framer.take_until("\n"))
        {
            Err(Error::DebuggerLost { how, last_words }) => {
                return Err(Error::DebuggerLost {
                    how,
                    last_words: format!("{}{last_words}", self.last_words),
                });
            }
            other => other?.ok_or_else(|| self.session.give_up(deadline, awaited))?,
        };
        self.last_words = format!("{}{}\n", tail(&self.last_words, 2048), tail(&line, 2048));
        if line.starts_with(['~', '&']) {
            self.session
                .check_health(&unescape(line.get(2..).unwrap_or("")))?;
        }
        Ok(line)
    }
}
