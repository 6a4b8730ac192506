//! Runs cases, each in a process of its own.

mod attempt;
mod history;
pub(crate) mod ignore_list;
pub(crate) mod lease;
pub(crate) mod results;
mod scheduler;
mod worker;

pub(crate) use attempt::EVENTS_FILE;
pub(crate) use scheduler::{INTERRUPTED, Plan, RunEvent, run};
pub(crate) use worker::{SETUP_VARIABLE, serve};
