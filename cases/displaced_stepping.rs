//! Steps over breakpoints on instructions that read or set the pc. A displaced step runs a copy of
//! the instruction elsewhere, which must not show. The same steps made in place are the control.
//!
//! It leaves out `s_add_pc_i64`, which GPUs have from gfx1250 on.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_symbol};

pub const CASE: Case = Case::new("displaced-stepping", run)
    .summary("Displaced steps over a move, and over instructions that read or set the pc")
    .needs(&[Need::AmdIsa]);

/// The address that the kernel's instructions leave in s20 and s21.
const SAVED_PC: &str = "((long) $s21 << 32 | (unsigned) $s20)";

fn run(cx: &Cx) -> Result<()> {
    cx.variant("displaced", || step_through(cx, "on"));
    cx.variant("in place", || step_through(cx, "off"));
    Ok(())
}

fn step_through(cx: &Cx, displaced: &str) -> Result<()> {
    let mut gdb = cx.launch_own()?.with_own_logging().debug()?;
    gdb.quietly(&format!("set displaced-stepping {displaced}"))?;

    cx.prefixed("move", || {
        stop_on(&mut gdb, "at_move", "s_mov_b32 s20, 42")?;
        gdb.quietly("set $s20 = 0")?;
        step_to(cx, &mut gdb, displaced, "after_move")?;
        gdb.check_int("it has moved the number", "$s20", 42)
    })?;

    cx.prefixed("getpc", || {
        stop_on(&mut gdb, "at_getpc", r"s_get_?pc_[bi]64 s\[20:21\]")?;
        step_to(cx, &mut gdb, displaced, "after_getpc")?;
        check_saved_pc(&mut gdb, "after_getpc")
    })?;

    cx.prefixed("swappc", || {
        stop_on(
            &mut gdb,
            "at_swappc",
            r"s_swap_?pc_[bi]64 s\[20:21\], s\[22:23\]",
        )?;
        step_to(cx, &mut gdb, displaced, "swapped")?;
        check_saved_pc(&mut gdb, "after_swappc")
    })?;

    cx.prefixed("call", || {
        stop_on(&mut gdb, "at_call", r"s_call_[bi]64 s\[20:21\], 1")?;
        step_to(cx, &mut gdb, displaced, "callee")?;
        check_saved_pc(&mut gdb, "after_call")
    })?;

    cx.prefixed("setpc", || {
        stop_on(&mut gdb, "at_setpc", r"s_set_?pc_[bi]64 s\[22:23\]")?;
        step_to(cx, &mut gdb, displaced, "landing")
    })?;

    cx.mask(r"<\w+\+\d+>", "<place>")?;
    cx.snapshot_once_recorded("the landing", &gdb.transcript(&["x/i $pc"])?);
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

/// Brings the wave to a breakpoint on the instruction that has this label, and leaves it inserted.
fn stop_on(gdb: &mut Debugger, label: &str, instruction: &str) -> Result<()> {
    gdb.run_to(gpu_symbol(label))?;
    gdb.break_at(gpu_symbol(label))?;
    gdb.check("the instruction", "x/i $pc", instruction)?;
    Ok(())
}

fn step_to(cx: &Cx, gdb: &mut Debugger, displaced: &str, label: &str) -> Result<()> {
    let log = gdb.command("with debug displaced on -- stepi")?;
    let was_displaced = log.contains("prepared successfully");
    cx.check_eq(
        "the step obeys the setting",
        was_displaced,
        displaced == "on",
    );
    gdb.check_int("where the step ends", &format!("$pc == &{label}"), 1)
}

fn check_saved_pc(gdb: &mut Debugger, label: &str) -> Result<()> {
    gdb.check_int(
        "the address that it saves",
        &format!("{SAVED_PC} == (long) &{label}"),
        1,
    )
}
