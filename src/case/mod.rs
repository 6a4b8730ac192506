//! What a case is written against.

mod definition;
mod need;
mod program;
mod setup;

pub use definition::Case;
pub use need::{Gpus, Need};
pub use program::{Executable, Program};
pub(crate) use setup::{CaseSetup, Limits, ReadMode};

/// A running case.
pub struct Cx;

/// Runs `case` in this process. Errors and panics become checks; nothing is returned.
pub(crate) fn execute(case: &Case, setup: CaseSetup, emit: Box<dyn Fn(crate::event::CaseEvent)>) {
    todo!()
}
