//! What a case is written against.

mod cx;
pub(crate) mod debugger;
mod definition;
mod given;
mod snapshots;
mod unreported_errors;
mod verdicts;

pub use cx::Cx;
pub use definition::Case;
pub use given::{DebuggerGiven, Given};
