//! A watchpoint on a register is a software watchpoint, and belongs to the wave that was selected.
//! The instruction before the change, and the other wave's register, are the controls.
//!
//! ROCgdb's test watches the stack pointer. This one watches a register whose values it knows.

use gdbcases::{Case, Cx, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("register-watchpoint", run)
    .summary("A watchpoint on a register fires for its own wave, and for no other")
    .needs(&[Need::AmdIsa]);

fn run(cx: &Cx) -> Result<()> {
    cx.variant("its own wave", || it_fires(cx));
    cx.variant("other threads", || it_stays_silent(cx));
    Ok(())
}

fn it_fires(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("in the second wave"))?;
    // A software watchpoint steps whatever is resumed.
    gdb.quietly("set scheduler-locking on")?;
    let point = gdb.watch("$s40")?;
    gdb.check(
        "it is a software watchpoint",
        "info watchpoints",
        r"^\d+ +watchpoint +keep y +\$s40$",
    )?;

    let stop = gdb.resume("continue")?;
    cx.check_change(&stop, point, 1, 2);
    cx.snapshot_once_recorded("the change", &stop.without_place());
    gdb.check("it stops right after the change", "x/i $pc", r"\ss_nop 2$")?;
    gdb.select_wave([0, 0, 0], 0)?;
    gdb.check_int("the first wave's register is unchanged", "$s40", 1)?;

    gdb.delete_breakpoints()?;
    gdb.quietly("set scheduler-locking off")?;
    gdb.continue_to_exit()
}

/// The host's threads, which have no such register, run on too.
fn it_stays_silent(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("in the first wave"))?;
    gdb.watch("$s40")?;
    let point = gdb.break_at(gpu_marker("after the change"))?;
    let stop = gdb.resume("continue")?;
    cx.check_hit(
        "the second wave changes its own unseen",
        &stop,
        point,
        "take_turns",
    );
    Ok(())
}
