//! The words by which ROCgdb's own output is read, besides those of every GDB, which are in
//! `gdb/parse/words.rs`. All else is read by its form, such as the ids of waves and lanes.
//!
//! When ROCgdb changes one, add the new spelling after a `|`, so that both are understood.

use crate::gdb::parse::Word;
pub(super) use crate::gdb::parse::words::{FRAME, ID, SWITCHING, TARGET_ID};

pub(super) const FILE: &str = file!();

// Titles of columns, in upper or lower case.
pub(super) const STATE: Word = Word("State");
pub(super) const ARCHITECTURE: Word = Word("Architecture");
pub(super) const DEVICE_NAME: Word = Word("Device Name");
pub(super) const CORES: Word = Word("Cores");
pub(super) const THREADS: Word = Word("Threads");
pub(super) const LOCATION: Word = Word("Location");
pub(super) const TYPE: Word = Word("Type");
pub(super) const READ: Word = Word("Read");
pub(super) const WRITE: Word = Word("Write");
pub(super) const SIZE: Word = Word("Size");
pub(super) const ADDRESS: Word = Word("Address");
pub(super) const GRID: Word = Word("Grid");
pub(super) const CLUSTER: Word = Word("Cluster");
pub(super) const WORKGROUP: Word = Word("Workgroup");
pub(super) const FENCE: Word = Word("Fence");
pub(super) const ADDRESS_SPACES: Word = Word("Address Spaces");
pub(super) const KERNEL_DESCRIPTOR: Word = Word("Kernel Descriptor");
pub(super) const KERNEL_ARGS: Word = Word("Kernel Args");
pub(super) const COMPLETION_SIGNAL: Word = Word("Completion Signal");
pub(super) const KERNEL_FUNCTION: Word = Word("Kernel Function");

// The column `State`.
pub(super) const ACTIVE: Word = Word("A");
pub(super) const INACTIVE: Word = Word("I");
pub(super) const UNUSED: Word = Word("U");
pub(super) const RUNNING: Word = Word("R");

/// Before the number of a thread that is switched to.
pub(super) const TO_THREAD: Word = Word("to thread ");
/// How the reply to a bare `thread` or `lane` starts.
pub(super) const CURRENT: Word = Word("[Current ");
/// Before the thread's number in that reply.
pub(super) const THREAD_IS: Word = Word("thread is |, thread ");
pub(super) const LANE_IS_INACTIVE: Word = Word("warning: Current lane is inactive.");
