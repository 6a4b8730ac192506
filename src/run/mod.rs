//! Runs jobs, each in processes of its own.

pub(crate) mod adoption;
mod attempt;
pub(crate) mod build;
mod cancellation;
pub(crate) mod catalog;
mod conclude;
pub(crate) mod config;
pub(crate) mod debug;
mod expectations;
pub(crate) mod failed;
mod flake;
pub(crate) mod health;
mod job;
mod job_folder;
mod job_times;
pub(crate) mod merge;
pub(crate) mod originals;
mod out_folder;
pub(crate) mod plan;
mod provenance;
mod replaying;
mod rerun;
pub(crate) mod schedule;
mod scheduler;
pub(crate) mod selection;
pub(crate) mod sequence;
pub(crate) mod shard;
mod snapshot_warnings;
mod spread;
mod supervisor;
mod work_order;
mod worker;

pub(crate) use job::{Job, JobKind};
pub(crate) use job_folder::JobFolder;
pub(crate) use out_folder::OutFolder;

use self::work_order::{ProcessRole, WorkOrder};
use crate::case::Case;
use crate::sys::error::Result;

/// If this process was started for a job, plays its part and returns the exit code.
pub(crate) fn serve(cases: &[Case]) -> Option<Result<u8>> {
    let (role, file) = ProcessRole::of_this_process()?;
    Some(WorkOrder::read(&file).and_then(|order| match role {
        ProcessRole::Supervisor => supervisor::supervise(&order),
        ProcessRole::Worker => worker::work(order, cases),
    }))
}
