//! A wave's turn.

use crate::{Surroundings, Wave};

/// Why a turn ended. It never ends inside the trap handler, so the wave can always be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// The wave has used its budget, and can go on.
    Budget,
    /// The wave has executed `s_sleep`, and can go on. It probably waits for the host or another wave.
    Sleep,
    /// The pc is on an `s_barrier`, and stays there until [`Wave::pass_barrier`].
    Barrier,
    /// STATUS.HALT is set, mostly by the trap handler.
    Halted,
    /// The wave has executed `s_endpgm`.
    Ended,
}

/// The wave needs something that is not modelled. This says nothing about the program or the debugger.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at pc {pc:#x}: {what} is not modelled")]
pub struct Unsupported {
    pub pc: u64,
    pub what: String,
}

impl Wave {
    /// Executes instructions, and takes their number off `budget`. It goes beyond the budget only to
    /// deliver a trap and to finish the trap handler.
    pub fn run(&mut self, _: &mut Surroundings, _budget: &mut u32) -> Result<Pause, Unsupported> {
        Err(Unsupported {
            pc: self.pc,
            what: "any instruction".into(),
        })
    }

    /// Completes the `s_barrier` at which the wave has paused. A wave that is being stepped then traps.
    pub fn pass_barrier(&mut self, around: &mut Surroundings) -> Result<Pause, Unsupported> {
        self.run(around, &mut 1)
    }
}
