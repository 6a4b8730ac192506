//! A kernel that branches to an address with no code stops there.
//!
//! A good call through the same pointer is the control.

use gdbcases::{Case, Cx, Need, Required, Result, gpu_marker};

pub const CASE: Case = Case::new("branch-fault", run)
    .summary("A branch to a bad address stops the wave at that address")
    .needs(&[Need::GpuCode]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let landing = gdb.run_to(gpu_marker("landed"))?;
    cx.check_stop("the good call arrives", &landing, "land");
    // Only a change of thread is announced.
    gdb.select_main_thread()?;

    let stop = gdb.resume("continue")?;
    cx.check_that("the bad call faults", &stop, |stop| stop.signal().is_some());
    cx.check_eq("in the same wave", stop.thread, landing.thread);
    cx.check_stop("where there is no function", &stop, "??");

    // An NVIDIA GPU fetches an illegal instruction there, and has passed it when it stops.
    let faulting_pc = if cx.has(Need::AmdIsa) {
        "$pc"
    } else {
        "$errorpc"
    };
    let print_pc = format!("print {faulting_pc}");
    let pointer = r" = \(void \(\*\)\(void\)\) 0x100$";
    gdb.check("the fault is at the branch's target", &print_pc, pointer)?;

    if cx.supports(Need::AmdRuntime, "the report") {
        cx.check_signal("it is a SIGSEGV", &stop, "SIGSEGV");
        let warning = r"^Warning: precise memory violation signal reporting is not enabled, reported\nlocation may not be accurate\.";
        cx.check_match("it warns of its place", &stop.text, warning);
        let frame = r"^0x0000000000000100 in \?\? \(\)$";
        cx.check_match("its frame is at the target", &stop.text, frame);
        if cx.supports(Need::Lanes, "it selects the lane") {
            let lane = stop.switched_to.required("a switch to a lane")?;
            cx.check_eq("it selects the lane", lane.index, 0);
            cx.check_eq("it names the work-group", lane.wave.group, Some([0, 0, 0]));
        }
    }
    if cx.supports(Need::DeviceGlobals, "snapshot: at the fault") {
        cx.keep("addresses")?;
        let dialogue = gdb.dialogue(|gdb| {
            gdb.transcript(&[&print_pc])?;
            gdb.check_int("only the good call has landed", "landings", 1)
        })?;
        cx.snapshot_once_recorded("at the fault", &dialogue);
    }
    Ok(())
}
