//! What a case is written against.

mod checks;
mod cx;
pub(crate) mod debugger;
mod definition;
mod given;
mod needs;
mod snapshots;
mod unreported_errors;
mod verdicts;

pub use cx::Cx;
pub use definition::Case;
pub use given::{DebuggerGiven, Given};
