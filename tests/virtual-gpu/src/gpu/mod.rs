//! The GPU around the instruction set: its command processor, wave launch and context save.

mod bus;
mod dispatch;
mod kernel;
mod queue;
mod repetition;
mod save_area;
mod workgroup;

use gfx942::{CodeCache, QueueSettings};

pub use queue::Queue;

use crate::abi::MemoryException;
use crate::memory::AddressSpace;

/// What has come of some work, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Idle,
    /// Waves have run, but only in circles.
    Spinning,
    Computing,
    /// A packet was taken, or a wave has begun, stopped or ended.
    Progress,
}

/// What the GPU tells the driver about a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    Event(u32),
    /// A wave has marked events in the event page.
    MarkedEvents,
    Exceptions(u64),
    Fault(MemoryException),
}

/// What a debugger has asked of new waves.
#[derive(Clone, Copy, Default)]
pub struct LaunchSettings {
    pub is_halted: bool,
    /// The exceptions that trap, in the order of MODE's bits.
    pub exceptions: u32,
    /// Whether those that the kernel asks for are ignored.
    pub replaces_exceptions: bool,
}

/// What a queue works with for one round, in which each of its waves gets a turn.
pub struct Shift<'a> {
    pub gpu: usize,
    pub memory: &'a AddressSpace,
    pub code: &'a mut CodeCache,
    pub settings: QueueSettings,
    pub launch: LaunchSettings,
    pub instructions: &'a mut u64,
    pub interrupts: Vec<Interrupt>,
}

/// The `width` bits of `word` from `first` on.
fn bits(word: u32, first: u32, width: u32) -> u32 {
    word >> first & ((1 << width) - 1)
}
