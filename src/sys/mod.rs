//! The operating system: errors, files, text, processes, terminals, time limits and the cache.

pub(crate) mod cache;
pub(crate) mod command_error;
pub(crate) mod console;
pub(crate) mod edit;
pub(crate) mod environment;
pub(crate) mod error;
pub(crate) mod files;
mod held_signals;
pub(crate) mod job_clock;
pub(crate) mod limits;
pub(crate) mod parallel;
pub(crate) mod recent_output;
pub(crate) mod sanitizer;
pub(crate) mod system;
pub(crate) mod text;
pub(crate) mod timed_command;
