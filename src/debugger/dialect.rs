//! What differs between debuggers, behind the typed verbs.

use super::Session;
use crate::Result;
use crate::model::{
    Agent, Breakpoint, Dim3, Dispatch, Focus, Frame, Lane, LaneFilter, LaneId, Queue, Stop, Thread,
    ThreadId,
};
use crate::parse::{self, Report, Rules, Switch};

/// One value serves one debugger, so it may keep state.
pub(crate) trait Dialect {
    fn rules(&self) -> &'static Rules;

    /// Reads a line that announces a new selection.
    fn switch(&self, line: &str) -> Option<Switch>;

    /// Whether this line means that the program runs on with no GPU debugging.
    fn disables_gpu_debugging(&self, line: &str) -> bool;

    /// A breakpoint condition that holds in one wave of one work-group.
    fn wave_condition(&self, group: Dim3, index: u32) -> String;

    fn threads(&self, session: &mut Session) -> Result<Vec<Thread>>;
    fn select_thread(&self, session: &mut Session, thread: ThreadId) -> Result<Focus>;
    fn select_lane(&self, session: &mut Session, lane: u32) -> Result<Focus>;
    fn focus(&self, session: &mut Session) -> Result<Focus>;
    fn lanes(&self, session: &mut Session, filter: LaneFilter) -> Result<Vec<Lane>>;
    /// What `command` prints on each lane of the selected wave.
    fn on_lanes(
        &self,
        session: &mut Session,
        filter: LaneFilter,
        command: &str,
    ) -> Result<Vec<(LaneId, String)>>;
    fn agents(&self, session: &mut Session) -> Result<Vec<Agent>>;
    fn queues(&self, session: &mut Session) -> Result<Vec<Queue>>;
    fn dispatches(&self, session: &mut Session) -> Result<Vec<Dispatch>>;

    fn backtrace(&self, session: &mut Session) -> Result<Vec<Frame>> {
        parse::backtrace(&session.query("backtrace")?)
    }

    /// Commands that show where every thread and wave is, for the evidence of a timeout.
    fn where_all_are(&self) -> &'static [&'static str] {
        &["thread apply all -c backtrace"]
    }

    /// `verb` is `break` or `tbreak`.
    fn set_breakpoint(
        &self,
        session: &mut Session,
        verb: &str,
        place: &str,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        session.set_breakpoint(verb, place, condition)
    }

    /// Adds what the debugger's report of a stop leaves out.
    fn complete_stop(&self, _session: &mut Session, _stop: &mut Stop) -> Result<()> {
        Ok(())
    }

    /// Removes what varies from run to run, and keeps what matters.
    fn normalize(&self, text: &str) -> String {
        parse::normalize(text, self.rules())
    }

    fn stops(&self, text: &str) -> Vec<Report> {
        parse::stops(text, |line| self.switch(line))
    }

    fn step_end(&self, text: &str) -> Option<Stop> {
        parse::step_end(text, |line| self.switch(line))
    }
}
