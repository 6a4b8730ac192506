//! What a case is written against.

mod checks;
mod cx;
mod definition;
mod host;
mod need;
mod program;
mod setup;

pub use cx::Cx;
pub use definition::Case;
pub(crate) use host::{Deadline, Holding, Host};
pub use need::{Gpus, Need};
pub use program::{Executable, Program};
pub(crate) use setup::{CaseSetup, Limits, ReadMode};
