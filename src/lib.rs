//! A test driver for ROCgdb. A case builds a HIP program, debugs it through a pseudo-terminal,
//! and checks typed facts and snapshots.
//!
//! ```no_run
//! use gdbcases::{Case, Cx, LaneFilter, Result, Runner, marker};
//!
//! // Debugs programs/odd-lanes.cpp, in which a line ends with `// odd lanes only`.
//! const CASE: Case = Case::new("odd-lanes", run);
//!
//! fn run(cx: &Cx) -> Result<()> {
//!     let mut gdb = cx.debug()?;
//!     let stop = gdb.run_to(marker("odd lanes only"))?;
//!     cx.check_eq("the odd lanes hit it", stop.lanes, [1, 3, 5, 7]);
//!     gdb.lanes(LaneFilter::Used)?;
//!     cx.snapshot("lane table", &gdb.last_transcript());
//!     gdb.continue_to_exit()
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     Runner::new(&[CASE]).main()
//! }
//! ```
//!
//! Start at [`Case`], [`Cx`] and [`Debugger`]. [`Runner`] gives a list of cases the whole command
//! line of `rocgdb-tests`.

#![warn(missing_docs)]

mod case;
mod cli;
mod compile;
mod debugger;
mod error;
mod event;
mod files;
mod hang;
mod model;
mod parse;
mod record;
mod report;
mod run;
mod snapshot;
mod suite;
mod system;
mod targets;
mod text;

pub use case::{Case, Cx, Executable, Gpus, Need, Program};
pub use cli::Runner;
pub use debugger::{Debugger, Launch, Location, MiDebugger, MiReply, Process, marker};
pub use error::{Error, Result};
pub use hang::{Hang, Rank, WaveGroup};
pub use model::*;
pub use parse::mi::{MiRecord, MiValue};

#[cfg(test)]
#[path = "../tests/support/optional.rs"]
mod optional;

/// Property tests try the same inputs on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 512,
        rng_seed: RngSeed::Fixed(20261225),
        failure_persistence: None,
        ..Config::default()
    }
}
