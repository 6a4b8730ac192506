//! What carries a dialogue. Everything that a debugger or a program says reaches the driver
//! through a [`Transport`], so a terminal and a recording are alike to all that stands above.

mod debugger;
mod program;
mod terminals;

pub(crate) use debugger::DebuggerTerminal;
pub(crate) use program::ProgramProcess;
pub(crate) use terminals::Terminals;

use crate::sys::error::{Error, Result};
use crate::sys::job_clock::{Clock, Deadline};
use crate::sys::system::{Exit, RawMode};
use crate::sys::text::tail;

/// The most that one reply, or all the output of one program, may hold.
pub(crate) const MOST_OUTPUT: usize = 128 << 20;

/// Makes readline take the next key as text.
pub(crate) const QUOTE_NEXT_KEY: u8 = 0x16;

/// What came next. Text is UTF-8 with LF line ends, and is cut anywhere.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Arrival {
    /// From the debugger.
    Said(String),
    /// From the program, which has a terminal of its own.
    Printed(String),
    /// The process has ended, and all that it wrote has arrived.
    Ended(Exit),
    /// The deadline passed.
    Silence,
}

/// One running process. Dropping it kills the process.
pub(crate) trait Transport {
    fn pid(&self) -> u32;

    /// Types `keys`. What the process cannot take yet is typed while we wait for it.
    fn send(&mut self, keys: &[u8]) -> Result<()>;

    /// Says that the next line is a command of the driver's own. False if it must not be sent,
    /// because it is missing from a recording that another release made.
    fn announce_housekeeping(&mut self, _line: &str) -> bool {
        true
    }

    /// Whether the job's own time has run out.
    fn is_out_of_time(&mut self, clock: &Clock) -> bool {
        clock.is_out_of_time()
    }

    /// Waits for whatever comes next.
    fn receive(&mut self, deadline: Deadline) -> Result<Arrival>;

    /// What the program has printed and `receive` has not returned yet. It does not wait.
    fn take_printed(&mut self) -> Result<String>;

    /// Whether the debugger has said all that it will until it gets a line. This tells a real
    /// question from the same words in the middle of a reply.
    fn is_waiting_for_input(&mut self) -> bool;

    /// Sends SIGTERM, which makes a debugger quit when it cannot be typed to.
    fn terminate(&mut self);

    /// Joins the process to the user's terminal, until either ends.
    fn relay(&mut self, _user: &mut RawMode) {}
}

pub(crate) fn too_much(what: &str, text: &str) -> Error {
    let expected = format!("at most {} MiB in {what}", MOST_OUTPUT >> 20);
    Error::unexpected(expected, format!("more, ending:\n{}", tail(text, 512)))
}
