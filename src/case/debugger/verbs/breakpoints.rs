//! The verbs that set and delete breakpoints.

use super::Debugger;
use crate::case::debugger::{Location, location};
use crate::gdb::model::{Breakpoint, Dim3};
use crate::gdb::parse;
use crate::sys::error::Result;

/// Breakpoints.
impl Debugger {
    /// `break LOCATION`. A breakpoint on code that is not loaded yet is left pending.
    #[track_caller]
    pub fn break_at(&mut self, location: impl Into<Location>) -> Result<Breakpoint> {
        self.set_breakpoint("break", &location.into(), None)
    }

    /// `break LOCATION if CONDITION`. The condition is tried on each active lane.
    #[track_caller]
    pub fn break_if(
        &mut self,
        location: impl Into<Location>,
        condition: &str,
    ) -> Result<Breakpoint> {
        self.set_breakpoint("break", &location.into(), Some(condition))
    }

    /// `tbreak LOCATION`.
    #[track_caller]
    pub fn break_once(&mut self, location: impl Into<Location>) -> Result<Breakpoint> {
        self.set_breakpoint("tbreak", &location.into(), None)
    }

    /// `watch EXPRESSION`.
    #[track_caller]
    pub fn watch(&mut self, expression: &str) -> Result<Breakpoint> {
        parse::breakpoint(&self.begin().command(&format!("watch {expression}"))?)
    }

    /// `delete`, answering yes. Watchpoints go too.
    #[track_caller]
    pub fn delete_breakpoints(&mut self) -> Result<()> {
        self.begin().command_agreeing("delete").map(drop)
    }

    /// A breakpoint condition that holds in the wave with this index in this work-group.
    pub fn wave_condition(&self, group: Dim3, index: u32) -> String {
        self.running
            .dialogue()
            .dialect()
            .wave_condition(group, index)
    }

    /// The line that has this [`marker`](crate::marker).
    pub fn line_of(&self, marker: &str) -> Result<u32> {
        Ok(location::find_marker(marker, &self.sources)?.1)
    }

    #[track_caller]
    pub(super) fn set_breakpoint(
        &mut self,
        verb: &str,
        location: &Location,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        self.cx.note_site();
        let place = location.spell(&self.sources)?;
        let mut session = self.begin();
        let point = session
            .dialect()
            .set_breakpoint(&mut session, verb, &place, condition)?;
        if location.is_on_gpu() {
            session.gpu_breakpoints.insert(point.number);
        }
        Ok(point)
    }
}
