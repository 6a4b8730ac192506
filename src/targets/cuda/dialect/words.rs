//! The words by which cuda-gdb's own output is read, besides those of every GDB, which are in
//! `gdb/parse/words.rs`. Its tables are read by the form of their rows.
//!
//! When cuda-gdb changes one, add the new spelling after a `|`, so that both are understood.

use crate::gdb::parse::Word;
pub(super) use crate::gdb::parse::words::SWITCHING;

pub(super) const FILE: &str = file!();

// The parts of a focus.
pub(super) const KERNEL: Word = Word("CUDA kernel");
pub(super) const BLOCK: Word = Word("block");
pub(super) const THREAD: Word = Word("thread");
pub(super) const DEVICE: Word = Word("device");
pub(super) const LANE: Word = Word("lane");

/// In a reply that stands for an empty table.
pub(super) const NONE: Word = Word("No CUDA ");
pub(super) const ACTIVE: Word = Word("active");
pub(super) const DIVERGENT: Word = Word("divergent");
pub(super) const STOP_ON_DEVICE: Word = Word("CUDA thread hit|signal CUDA_EXCEPTION_");
