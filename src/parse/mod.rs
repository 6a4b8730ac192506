//! Readers of the output that all GDB-based debuggers share. Input has LF line ends.
use crate::Result;
use crate::model::*;

/// One frame, with or without `#N` and an address.
pub(crate) fn frame(text: &str) -> Option<Frame> {
    todo!()
}
pub(crate) fn backtrace(text: &str) -> Result<Vec<Frame>> {
    todo!()
}
/// From the reply to `break`, `tbreak` or `watch`.
pub(crate) fn breakpoint(text: &str) -> Result<Breakpoint> {
    todo!()
}
/// From `$1 = ...` or `Value returned is $1 = ...`, which may follow other lines.
pub(crate) fn value(text: &str) -> Result<Value> {
    todo!()
}
