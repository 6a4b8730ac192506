//! How ROCgdb is spoken to. `sim` speaks the same.

mod normalize;
pub(crate) mod parse;
#[cfg(test)]
mod published;
#[cfg(test)]
mod tests;
mod words;

use crate::gdb::model::{
    Agent, Dim3, Dispatch, Focus, Lane, LaneFilter, LaneId, Queue, Thread, ThreadId,
};
use crate::gdb::parse::Switch;
use crate::gdb::session::{Dialect, Session};
use crate::snapshot::normalize::Rules;
use crate::sys::error::Result;

pub(crate) struct Rocgdb;

fn option(filter: LaneFilter) -> &'static str {
    match filter {
        LaneFilter::Used => "",
        LaneFilter::All => " -all",
        LaneFilter::Active => " -active",
        LaneFilter::Inactive => " -inactive",
    }
}

impl Dialect for Rocgdb {
    fn rules(&self) -> &'static Rules {
        normalize::RULES
    }

    fn switch(&self, line: &str) -> Option<Switch> {
        parse::switch(line)
    }

    fn disables_gpu_debugging(&self, line: &str) -> bool {
        let starts = [
            "warning: amd-dbgapi: could not attach to process",
            "warning: amd-dbgapi: could not retrieve process",
            "warning: The amd-dbgapi target requires the target beneath",
        ];
        starts.iter().any(|start| line.starts_with(start))
    }

    fn machine_refuses_debugging(&self, line: &str) -> bool {
        super::refusals::refuses_every_gpu(line)
    }

    fn gpu_architecture_in_mi(&self) -> Option<&'static str> {
        Some("amdgcn")
    }

    fn wave_condition(&self, [x, y, z]: Dim3, index: u32) -> String {
        format!("$_streq($_dispatch_pos, \"({x},{y},{z})/{index}\")")
    }

    fn threads(&self, session: &mut Session) -> Result<Vec<Thread>> {
        parse::threads(&session.query("info threads")?)
    }

    fn select_thread(&self, session: &mut Session, thread: ThreadId) -> Result<Focus> {
        parse::focus(&session.query(&format!("thread {}", session.spell(thread)))?)
    }

    fn select_lane(&self, session: &mut Session, lane: u32) -> Result<Focus> {
        parse::focus(&session.query(&format!("lane {lane}"))?)
    }

    fn focus(&self, session: &mut Session) -> Result<Focus> {
        parse::focus(&session.query("thread")?)
    }

    fn lanes(&self, session: &mut Session, filter: LaneFilter) -> Result<Vec<Lane>> {
        parse::lanes(&session.query(&format!("info lanes{}", option(filter)))?)
    }

    fn on_lanes(
        &self,
        session: &mut Session,
        filter: LaneFilter,
        command: &str,
    ) -> Result<Vec<(LaneId, String)>> {
        parse::lane_sections(
            &session.query(&format!("lane apply all{} {command}", option(filter)))?,
        )
    }

    fn agents(&self, session: &mut Session) -> Result<Vec<Agent>> {
        parse::agents(&session.query("info agents")?)
    }

    fn queues(&self, session: &mut Session) -> Result<Vec<Queue>> {
        parse::queues(&session.query("info queues")?)
    }

    fn dispatches(&self, session: &mut Session) -> Result<Vec<Dispatch>> {
        parse::dispatches(&session.query("info dispatches -full")?)
    }
}
