//! The verbs that read values, frames and tables.

use super::Debugger;
use crate::gdb::model::{Agent, Dispatch, Frame, Lane, LaneFilter, Queue, Required, Thread, Value};
use crate::gdb::parse;
use crate::sys::error::Result;

/// Looking at a stopped program.
impl Debugger {
    /// `print EXPRESSION`. The expression may assign, and a format may come first: `/x mask`.
    #[track_caller]
    pub fn print(&mut self, expression: &str) -> Result<Value> {
        let space = if expression.starts_with('/') { "" } else { " " };
        parse::value(&self.begin().query(&format!("print{space}{expression}"))?)
    }

    /// `print EXPRESSION`, whose value must be an integer.
    #[track_caller]
    pub fn print_int(&mut self, expression: &str) -> Result<i128> {
        self.print(expression)?.int()
    }

    /// `lane apply all print EXPRESSION`. Returns each lane's number and integer.
    #[track_caller]
    pub fn ints_on_lanes(
        &mut self,
        filter: LaneFilter,
        expression: &str,
    ) -> Result<Vec<(u32, i128)>> {
        let command = format!("print {expression}");
        let replies =
            self.in_dialect(|dialect, session| dialect.on_lanes(session, filter, &command))?;
        replies
            .into_iter()
            .map(|(lane, reply)| Ok((lane.index, parse::value(&reply)?.int()?)))
            .collect()
    }

    /// `backtrace`. The innermost frame comes first.
    #[track_caller]
    pub fn backtrace(&mut self) -> Result<Vec<Frame>> {
        self.in_dialect(|dialect, session| dialect.backtrace(session))
    }

    /// `backtrace`, of which only the functions are returned.
    #[track_caller]
    pub fn function_names(&mut self) -> Result<Vec<String>> {
        let frames = self.backtrace()?;
        Ok(frames.into_iter().map(|frame| frame.function).collect())
    }

    /// `backtrace`, of which only the outermost function is returned. For a wave that is its kernel.
    #[track_caller]
    pub fn outermost_function(&mut self) -> Result<String> {
        self.function_names()?.pop().required("a frame")
    }

    /// `info threads`. Returns the host's threads alone.
    #[track_caller]
    pub fn host_threads(&mut self) -> Result<Vec<Thread>> {
        let mut threads = self.threads()?;
        threads.retain(|thread| !thread.is_wave());
        Ok(threads)
    }

    /// `info threads`, which lists host threads and waves.
    #[track_caller]
    pub fn threads(&mut self) -> Result<Vec<Thread>> {
        self.in_dialect(|dialect, session| dialect.threads(session))
    }

    /// `info threads`. Returns the waves alone, ordered by work-group and index.
    #[track_caller]
    pub fn waves(&mut self) -> Result<Vec<Thread>> {
        self.in_dialect(|dialect, session| dialect.waves(session))
    }

    /// `info lanes`, with the option that `filter` stands for.
    #[track_caller]
    pub fn lanes(&mut self, filter: LaneFilter) -> Result<Vec<Lane>> {
        let lanes = self.in_dialect(|dialect, session| dialect.lanes(session, filter))?;
        self.cx.context().show_lanes(
            "lanes listed",
            lanes.iter().map(|lane| (lane.index, lane.state.letter())),
        );
        Ok(lanes)
    }

    /// `info lanes`, of which only the numbers are returned.
    #[track_caller]
    pub fn lane_numbers(&mut self, filter: LaneFilter) -> Result<Vec<u32>> {
        Ok(self.lanes(filter)?.iter().map(|lane| lane.index).collect())
    }

    /// `info agents`, which lists the GPUs.
    #[track_caller]
    pub fn agents(&mut self) -> Result<Vec<Agent>> {
        self.in_dialect(|dialect, session| dialect.agents(session))
    }

    /// `info queues`.
    #[track_caller]
    pub fn queues(&mut self) -> Result<Vec<Queue>> {
        self.in_dialect(|dialect, session| dialect.queues(session))
    }

    /// `info dispatches -full`, which lists the kernels that are running.
    #[track_caller]
    pub fn dispatches(&mut self) -> Result<Vec<Dispatch>> {
        self.in_dialect(|dialect, session| dialect.dispatches(session))
    }
}
