//! A test driver for ROCgdb. A case builds a HIP program, debugs it through a pseudo-terminal,
//! and checks typed facts and snapshots.
//!
//! ```no_run
//! use gdbcases::{Case, Cx, Need, Result, Runner, gpu_marker};
//!
//! // Debugs programs/odd-lanes.cpp, in which a line ends with `// odd lanes only`.
//! const CASE: Case = Case::new("odd-lanes", run).needs(&[Need::Lanes]);
//!
//! fn run(cx: &Cx) -> Result<()> {
//!     let mut gdb = cx.debug()?;
//!     let stop = gdb.run_to(gpu_marker("odd lanes only"))?;
//!     cx.check_lanes("the odd lanes hit it", &stop, [1, 3]);
//!
//!     gdb.select_lane(3)?;
//!     gdb.check_int("a lane has its own item", "item", 3)?;
//!     gdb.given(Need::RocgdbWording).snapshot("lane table", ["info lanes"])?;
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
// These macros panic on a full disk or a closed pipe. `sys::console` has those that do not.
#![cfg_attr(not(test), warn(clippy::print_stderr, clippy::print_stdout))]

mod author;
mod case;
mod causes;
mod cli;
mod compare;
mod compile;
mod dejagnu;
mod expectation;
mod gdb;
mod hang;
mod job;
mod machine;
mod replay;
mod report;
mod results;
mod run;
mod script;
mod snapshot;
mod suite;
mod sys;
mod targets;

pub use case::debugger::{Debugger, Launch, Location, MiDebugger, Process};
pub use case::debugger::{gpu_function, gpu_marker, gpu_symbol, marker};
pub use case::{Case, Cx, DebuggerGiven, Given};
pub use cli::Runner;
pub use compile::program::{Executable, Program};
pub use gdb::model::*;
pub use gdb::parse::mi::{MiRecord, MiValue};
pub use gdb::session::MiReply;
pub use hang::{Hang, Rank, WaveGroup};
/// The crate whose folders [`BuiltIn`] holds.
pub use include_dir;
pub use machine::facts::Facts;
pub use machine::need::{Gpus, Need};
pub use suite::BuiltIn;
pub use sys::error::{Error, Result};
pub use sys::system::Exit;

#[cfg(test)]
mod testing;
