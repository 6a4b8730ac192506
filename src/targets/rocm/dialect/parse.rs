//! Readers of ROCgdb's output. A table that holds a row they cannot read is an `Error::Unexpected`.
use crate::Result;
use crate::model::*;

/// Every complete stop report in `text`, each with the offset just past its end. See `parse::stops`.
pub(crate) fn stops(text: &str) -> Vec<(Stop, usize)> {
    todo!()
}
pub(crate) fn threads(text: &str) -> Result<Vec<Thread>> {
    todo!()
}
pub(crate) fn lanes(text: &str) -> Result<Vec<Lane>> {
    todo!()
}
pub(crate) fn agents(text: &str) -> Result<Vec<Agent>> {
    todo!()
}
pub(crate) fn queues(text: &str) -> Result<Vec<Queue>> {
    todo!()
}
pub(crate) fn dispatches(text: &str) -> Result<Vec<Dispatch>> {
    todo!()
}
/// From the reply to `thread`, `thread T`, `lane` or `lane N`.
pub(crate) fn focus(text: &str) -> Result<Focus> {
    todo!()
}
/// The `Lane L (ID):` sections of `lane apply`, each with the command's output.
pub(crate) fn lane_sections(text: &str) -> Result<Vec<(LaneId, String)>> {
    todo!()
}
