//! Verbs that look at a stopped program. They mean the same under every debugger.

use super::Debugger;
use crate::gdb::model::{
    Agent, Dim3, Dispatch, Focus, Frame, Lane, LaneFilter, LaneId, LaneState, Queue, Thread,
    ThreadId, Value,
};
use crate::gdb::parse;
use crate::gdb::session::{Dialect, Session};
use crate::sys::error::{Error, Result};

impl Debugger {
    #[track_caller]
    fn in_dialect<T>(
        &mut self,
        verb: impl FnOnce(&dyn Dialect, &mut Session) -> Result<T>,
    ) -> Result<T> {
        let mut session = self.begin();
        verb(&*session.dialect(), &mut session)
    }

    /// The value of an expression, which may assign. A format may come first: `/x mask`.
    #[track_caller]
    pub fn print(&mut self, expression: &str) -> Result<Value> {
        let space = if expression.starts_with('/') { "" } else { " " };
        parse::value(&self.begin().query(&format!("print{space}{expression}"))?)
    }

    /// The value of an integer expression.
    #[track_caller]
    pub fn print_int(&mut self, expression: &str) -> Result<i128> {
        self.print(expression)?.int()
    }

    /// The selected thread's frames, innermost first.
    #[track_caller]
    pub fn backtrace(&mut self) -> Result<Vec<Frame>> {
        self.in_dialect(|dialect, session| dialect.backtrace(session))
    }

    /// Host threads and waves.
    #[track_caller]
    pub fn threads(&mut self) -> Result<Vec<Thread>> {
        self.in_dialect(|dialect, session| dialect.threads(session))
    }

    /// The waves alone, ordered by work-group and index rather than by their numbers.
    #[track_caller]
    pub fn waves(&mut self) -> Result<Vec<Thread>> {
        self.in_dialect(|dialect, session| dialect.waves(session))
    }

    /// Selects a host thread or a wave.
    #[track_caller]
    pub fn select_thread(&mut self, thread: ThreadId) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.select_thread(session, thread))
    }

    /// Selects the wave with this index in this work-group.
    #[track_caller]
    pub fn select_wave(&mut self, group: Dim3, index: u32) -> Result<Focus> {
        let is_wanted = |thread: &Thread| {
            thread
                .wave
                .is_some_and(|wave| (wave.group, wave.index) == (Some(group), Some(index)))
        };
        match self.threads()?.into_iter().find(is_wanted) {
            Some(thread) => self.select_thread(thread.id),
            None => Err(Error::unexpected(
                format!("wave {index} of work-group {group:?}"),
                self.last_transcript(),
            )),
        }
    }

    /// Selects a lane of the selected wave.
    #[track_caller]
    pub fn select_lane(&mut self, lane: u32) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.select_lane(session, lane))
    }

    /// The selected thread and lane.
    #[track_caller]
    pub fn focus(&mut self) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.focus(session))
    }

    /// Lanes of the selected wave.
    #[track_caller]
    pub fn lanes(&mut self, filter: LaneFilter) -> Result<Vec<Lane>> {
        let lanes = self.in_dialect(|dialect, session| dialect.lanes(session, filter))?;
        let letter = |lane: &Lane| match lane.state {
            LaneState::Active => 'A',
            LaneState::Inactive => 'I',
            LaneState::Unused => 'U',
            LaneState::Running => 'R',
        };
        self.cx.context().show_lanes(
            "lanes listed",
            lanes.iter().map(|lane| (lane.index, letter(lane))),
        );
        Ok(lanes)
    }

    /// The numbers of [`lanes`](Self::lanes).
    #[track_caller]
    pub fn lane_numbers(&mut self, filter: LaneFilter) -> Result<Vec<u32>> {
        Ok(self.lanes(filter)?.iter().map(|lane| lane.index).collect())
    }

    /// The value of an expression on lanes of the selected wave.
    #[track_caller]
    pub fn print_on_lanes(
        &mut self,
        filter: LaneFilter,
        expression: &str,
    ) -> Result<Vec<(LaneId, Value)>> {
        let replies = self.in_dialect(|dialect, session| {
            dialect.on_lanes(session, filter, &format!("print {expression}"))
        })?;
        replies
            .into_iter()
            .map(|(lane, reply)| Ok((lane, parse::value(&reply)?)))
            .collect()
    }

    /// The value of an integer expression on lanes of the selected wave, with their numbers.
    #[track_caller]
    pub fn ints_on_lanes(
        &mut self,
        filter: LaneFilter,
        expression: &str,
    ) -> Result<Vec<(u32, i128)>> {
        let values = self.print_on_lanes(filter, expression)?;
        values
            .into_iter()
            .map(|(lane, value)| Ok((lane.index, value.int()?)))
            .collect()
    }

    /// The GPUs.
    #[track_caller]
    pub fn agents(&mut self) -> Result<Vec<Agent>> {
        self.in_dialect(|dialect, session| dialect.agents(session))
    }

    /// The GPUs' queues.
    #[track_caller]
    pub fn queues(&mut self) -> Result<Vec<Queue>> {
        self.in_dialect(|dialect, session| dialect.queues(session))
    }

    /// The kernels that are running.
    #[track_caller]
    pub fn dispatches(&mut self) -> Result<Vec<Dispatch>> {
        self.in_dialect(|dialect, session| dialect.dispatches(session))
    }
}
