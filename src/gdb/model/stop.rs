//! Breakpoints, and the ways in which a program stops.

use super::{Frame, LaneId, ThreadId, Value};
use crate::sys::system::Exit;

/// A breakpoint or a watchpoint that was set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breakpoint {
    /// The debugger's number for it.
    pub number: u32,
    /// Whether it waits for code that is not loaded yet.
    pub pending: bool,
    /// The line that the debugger chose, if it named one.
    pub line: Option<u32>,
}

/// Why the program stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// The breakpoint or catchpoint with this number was hit.
    Breakpoint(u32),
    /// A watched value was written or read.
    Watchpoint {
        /// The watchpoint's number.
        number: u32,
        /// The value before a change.
        old: Option<Value>,
        /// The value now.
        new: Option<Value>,
    },
    /// This signal arrived, such as `SIGINT`. A failed device `assert` is `SIGABRT`.
    Signal(String),
    /// `interrupt` stopped the thread, in non-stop mode.
    Stopped,
    /// A `step`, `next`, `until` or `finish` came to its end.
    Stepped,
    /// The thread that was stepped, or the last one resumed, is gone.
    ThreadExited,
    /// The process ended.
    Exited(Exit),
}

/// One stop report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// Why.
    pub reason: StopReason,
    /// The thread or wave, if the report names it.
    pub thread: Option<ThreadId>,
    /// The thread's name.
    pub thread_name: Option<String>,
    /// The inferior, for an exit.
    pub inferior: Option<u32>,
    /// The lane that became selected, if the report switched to one.
    pub switched_to: Option<LaneId>,
    /// The lanes that hit a breakpoint, in ascending order; empty for other stops.
    pub lanes: Vec<u32>,
    /// Where. A step within one function prints none.
    pub frame: Option<Frame>,
    /// The source line, from the frame or from the listing under it.
    pub line: Option<u32>,
    /// What the function returned, after `finish`.
    pub returned: Option<Value>,
    /// The report as printed.
    pub text: String,
}

impl Stop {
    /// The function of the frame, or an empty string.
    pub fn function(&self) -> &str {
        self.frame.as_ref().map_or("", |frame| &frame.function)
    }
}
