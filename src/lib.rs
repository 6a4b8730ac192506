//! A test driver for ROCgdb.

mod case;
mod cli;
mod compile;
mod debugger;
mod error;
mod event;
mod model;
mod parse;
mod report;
mod run;
mod snapshot;
mod suite;
mod targets;

pub use case::{Case, Cx, Executable, Gpus, Need, Program};
pub use cli::Runner;
pub use error::{Error, Result};
pub use model::*;
