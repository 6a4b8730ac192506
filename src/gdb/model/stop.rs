//! Breakpoints, and the ways in which a program stops.

use std::fmt;

use super::{Frame, LaneId, Required, ThreadId, Value};
use crate::sys::error::Result;
use crate::sys::system::Exit;

/// A breakpoint or a watchpoint that was set. It prints as its number, for a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Breakpoint {
    /// The debugger's number for it.
    pub number: u32,
    /// Whether it waits for code that is not loaded yet.
    pub pending: bool,
    /// The line that the debugger chose, if it named one.
    pub line: Option<u32>,
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(f)
    }
}

impl From<Breakpoint> for u32 {
    fn from(breakpoint: Breakpoint) -> Self {
        breakpoint.number
    }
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
    /// The thread or wave that stopped. It is an error if the report names none.
    pub fn named_thread(&self) -> Result<ThreadId> {
        self.thread.required("a report that names its thread")
    }

    /// The signal that it reports, such as `SIGINT`.
    pub fn signal(&self) -> Option<&str> {
        match &self.reason {
            StopReason::Signal(name) => Some(name),
            _ => None,
        }
    }

    /// What the report of a signal or a watchpoint says on every machine, for a snapshot. The
    /// thread that it names and the place where that has come to are left out.
    pub fn without_place(&self) -> String {
        const OPENINGS: [&str; 4] = [
            "received signal ",
            "Hardware watchpoint ",
            "Old value = ",
            "New value = ",
        ];
        let parts = self.text.lines().filter_map(|line| {
            let start = OPENINGS.iter().find_map(|opening| line.find(opening))?;
            Some(format!("{}\n", &line[start..]))
        });
        parts.collect()
    }

    /// What the function returned, as the debugger printed it.
    pub fn returned_text(&self) -> Option<&str> {
        self.returned.as_ref().map(Value::text)
    }

    /// A watched value before its change, as the debugger printed it.
    pub fn old_text(&self) -> Option<&str> {
        match &self.reason {
            StopReason::Watchpoint { old, .. } => old.as_ref().map(Value::text),
            _ => None,
        }
    }

    /// A watched value now, as the debugger printed it.
    pub fn new_text(&self) -> Option<&str> {
        match &self.reason {
            StopReason::Watchpoint { new, .. } => new.as_ref().map(Value::text),
            _ => None,
        }
    }

    /// Why and where it stopped, and the values that it reports, for a snapshot. Unlike the
    /// report's text, this names no thread, lane or line number.
    pub fn outline(&self) -> String {
        let reason = match &self.reason {
            StopReason::Breakpoint(_) => "a breakpoint".into(),
            StopReason::Watchpoint { .. } => "a watchpoint".into(),
            StopReason::Signal(name) => name.clone(),
            StopReason::Stopped => "an interrupt".into(),
            StopReason::Stepped => "the end of a step".into(),
            StopReason::ThreadExited => "the thread exited".into(),
            StopReason::Exited(exit) => format!("the program {exit}"),
        };
        let listed = |line| {
            let number = format!("{line}\t");
            self.text
                .lines()
                .find_map(|text| text.strip_prefix(&number))
        };
        let facts = [
            ("why", Some(reason.as_str())),
            ("in", self.frame.as_ref().map(|frame| &*frame.function)),
            ("at", self.line.and_then(listed).map(str::trim)),
            ("old", self.old_text()),
            ("new", self.new_text()),
            ("returned", self.returned_text()),
        ];
        let lines = facts.map(|(label, fact)| fact.map(|fact| format!("{label}: {fact}\n")));
        lines.into_iter().flatten().collect()
    }

    /// The function of the frame, or an empty string.
    pub fn function(&self) -> &str {
        self.frame.as_ref().map_or("", |frame| &frame.function)
    }
}
