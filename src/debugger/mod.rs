//! Drives a debugger, or a program alone, through a pseudo-terminal.

mod dialect;
mod dialogue;
mod evidence;
mod execution;
mod framer;
mod inspection;
mod launch;
mod location;
mod mi;
mod process;
mod program_output;
mod session;
mod takeover;
mod terminal;

pub(crate) use dialect::Dialect;
pub use dialogue::Debugger;
pub(crate) use evidence::ATTEMPT_LIMIT;
pub use launch::Launch;
pub(crate) use launch::usual_arguments;
pub use location::{Location, marker};
pub use mi::{MiDebugger, MiReply};
pub use process::Process;
pub(crate) use program_output::ProgramOutput;
pub(crate) use session::{Ending, Session};
pub(crate) use takeover::hand_over;

/// The most that one reply, or all the output of one program, may hold.
const MOST_OUTPUT: usize = 128 << 20;

fn too_much(what: &str, text: &str) -> crate::Error {
    let expected = format!("at most {} MiB in {what}", MOST_OUTPUT >> 20);
    crate::Error::unexpected(
        expected,
        format!("more, ending:\n{}", crate::text::tail(text, 512)),
    )
}
