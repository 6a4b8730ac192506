//! What a case is written against, and the bench on which every job runs.

mod aftermath;
mod bench;
mod breakdowns;
mod checks;
mod cx;
pub(crate) mod debugger;
mod definition;
mod given;
mod gpu_access;
pub(crate) mod hang;
mod needs;
mod part;
mod settings;
mod snapshots;
mod verdicts;

pub(crate) use bench::Bench;
pub use cx::Cx;
pub use definition::Case;
pub use given::{DebuggerGiven, Given};
pub(crate) use gpu_access::SharedLease;
pub(crate) use part::Part;
pub(crate) use settings::Settings;
