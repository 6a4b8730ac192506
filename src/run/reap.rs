/// Makes this process adopt its orphaned descendants.
pub(crate) fn adopt_orphans() -> crate::Result<()> {
    todo!()
}
/// The live descendants of process `pid`.
pub(crate) fn descendants(pid: u32) -> Vec<u32> {
    todo!()
}
/// Kills and reaps every descendant of this process.
pub(crate) fn kill_descendants() {
    todo!()
}
/// The state, maps and kernel stacks of process `pid`, from `/proc`, in bounded time.
pub(crate) fn describe(pid: u32) -> String {
    todo!()
}
