//! What each opcode does, in one table for each family.

mod access;
mod compare;
mod control;
mod float;
mod memory;
mod scalar;
mod vector;

use crate::instruction::Opcode;
use crate::{Bus, CodeCache, QueueSettings, Surroundings, Wave, status};

/// What keeps a wave from simply going on to its next instruction.
pub(crate) enum Event {
    Sleep,
    Barrier,
    End,
    /// The wave traps with this id, and with the pc on the instruction.
    Trap(u8),
    /// The instruction has completed, and raised an arithmetic exception that MODE enables.
    Exception,
    Unmodelled(&'static str),
}

pub(crate) type Outcome = Result<(), Event>;

/// A wave during its turn. While an opcode executes, the pc is already on the next instruction.
pub(crate) struct Core<'a> {
    pub wave: &'a mut Wave,
    pub bus: &'a mut dyn Bus,
    pub lds: &'a mut [u8],
    pub settings: &'a QueueSettings,
    /// A memory access has faulted or matched a watch, and the wave has not trapped yet.
    pub trap_pending: bool,
}

impl<'a> Core<'a> {
    pub fn new(wave: &'a mut Wave, around: &'a mut Surroundings) -> (Self, &'a mut CodeCache) {
        let Surroundings {
            bus,
            lds,
            code,
            settings,
        } = around;
        (
            Self {
                wave,
                bus: *bus,
                lds,
                settings,
                trap_pending: false,
            },
            code,
        )
    }

    pub fn in_trap_handler(&self) -> bool {
        self.wave.status & status::PRIV != 0
    }
}

pub(crate) fn opcodes() -> impl Iterator<Item = &'static Opcode> {
    [
        scalar::TABLES,
        control::TABLES,
        vector::TABLES,
        compare::TABLES,
        float::TABLES,
        memory::TABLES,
    ]
    .into_iter()
    .flatten()
    .copied()
    .flatten()
}

/// A table whose rows give the operands' types and a function of the [`Core`] and the instruction.
macro_rules! table {
    ($($family:ident $number:literal $name:ident($($source:expr),*) $(-> $result:expr)? => $execute:expr;)*) => {
        &[$($crate::instruction::Opcode {
            family: $crate::instruction::Family::$family,
            number: $number,
            name: stringify!($name),
            results: &[$($result)?],
            sources: &[$($source),*],
            execute: $execute,
        }),*]
    };
}
use table;
