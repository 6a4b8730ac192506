//! The verbs with which a case drives a debugger, or a program alone.

mod launch;
mod location;
mod mi;
mod pause;
mod process;
mod running;
mod takeover;
mod verbs;

pub use launch::Launch;
pub use location::{Location, gpu_function, gpu_marker, gpu_symbol, marker};
pub(crate) use location::{Place, find_marker, line_comment};
pub use mi::MiDebugger;
pub(super) use pause::Pause;
pub use process::Process;
pub(super) use takeover::Takeover;
pub use verbs::Debugger;
