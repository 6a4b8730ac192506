//! The words by which the output of every GDB is read. All else is read by its form.
//!
//! When a debugger changes one, add the new spelling after a `|`, so that both are understood.

use super::Word;

pub(crate) const FILE: &str = file!();

// Titles of columns, in upper or lower case.
pub(crate) const ID: Word = Word("Id");
pub(crate) const TARGET_ID: Word = Word("Target Id");
pub(crate) const FRAME: Word = Word("Frame");

/// How a reply starts that stands for an empty table.
pub(super) const NONE: Word = Word("No ");
pub(super) const NO_SELECTION: Word = Word("No thread selected");
pub(super) const RUNNING: Word = Word("(running)");

pub(super) const BREAKPOINT: Word = Word("Breakpoint|Temporary breakpoint");
pub(super) const CATCHPOINT: Word = Word("Catchpoint");
/// The last word of any kind, as in `Hardware read watchpoint`.
pub(super) const WATCHPOINT: Word = Word("Watchpoint|watchpoint");
pub(super) const PENDING: Word = Word("pending.");

// `Thread 2 "name" hit Breakpoint 1, with lanes [0-3], ...` and its kin.
pub(super) const THREAD: Word = Word("Thread");
pub(super) const PROGRAM: Word = Word("Program");
pub(super) const HIT: Word = Word("hit ");
pub(super) const WITH_LANES: Word = Word("with lanes|with lane");
pub(super) const RECEIVED_SIGNAL: Word = Word("received signal ");
pub(super) const STOPPED: Word = Word("stopped.");
pub(crate) const SWITCHING: Word = Word("[Switching ");

pub(super) const OLD_VALUE: Word = Word("Old value = ");
/// A read watchpoint has only the second.
pub(super) const NEW_VALUE: Word = Word("New value = |Value = ");
pub(super) const RUN_TILL_EXIT: Word = Word("Run till exit");
pub(super) const RETURNED: Word = Word("Value returned is ");

pub(super) const INFERIOR: Word = Word("[Inferior ");
pub(super) const EXITED_NORMALLY: Word = Word("exited normally");
pub(super) const EXITED_WITH_CODE: Word = Word("exited with code");
pub(super) const TERMINATED: Word = Word("Program terminated with signal ");
pub(super) const THREAD_EXITED: Word =
    Word("Command aborted, thread exited.|No unwaited-for children left.");
