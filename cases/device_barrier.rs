//! Waves that wait in `__syncthreads` can be stopped there, and go on correctly.
//!
//! It adds non-stop mode to ROCgdb's test.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Need, Required, Result, StopReason, gpu_marker};

pub const CASE: Case = Case::new("device-barrier", run)
    .summary("One wave is stopped while the others wait in a barrier")
    .needs(&[Need::Unoptimized]);

const ITEMS: u32 = 256;

fn run(cx: &Cx) -> Result<()> {
    cx.variant("non-stop=off", || all_stop(cx));
    cx.variant("non-stop=on", || non_stop(cx));
    Ok(())
}

fn all_stop(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let waves = ITEMS / cx.wave_size();
    gdb.run_to(gpu_marker("the first wave is late"))?;
    cx.check_eq("every wave is alive", gdb.waves()?.len() as u32, waves);
    if cx.supports(Need::DeviceGlobals, "none has passed the barrier") {
        gdb.check_ints("none has passed the barrier", "*results@256", [0; 256])?;
        let dialogue = gdb.dialogue(|gdb| {
            gdb.check_backtrace("the kernel is the only frame", &["meet"])?;
            gdb.transcript(&["print *results@256"])
        })?;
        cx.snapshot("the late wave", &dialogue);
    }

    if cx.supports(Need::WaveThreads, "the other waves are in the barrier") {
        for index in 1..waves {
            gdb.select_wave([0, 0, 0], index)?;
            check_in_barrier(cx, &mut gdb, index)?;
        }
    }
    // The program verifies that all waited for the first wave's value.
    gdb.continue_to_exit()
}

fn non_stop(cx: &Cx) -> Result<()> {
    cx.require(Need::NonStop)?;
    let mut gdb = cx.debug_non_stop()?;
    gdb.run_to(gpu_marker("the first wave is late"))?;
    gdb.break_at(gpu_marker("past the barrier"))?;
    let stop = gdb.stop_within(Duration::from_millis(300))?;
    cx.check_eq("no wave passes the barrier", stop, None);

    for index in 1..ITEMS / cx.wave_size() {
        gdb.select_wave([0, 0, 0], index)?;
        cx.check_eq(
            format!("wave {index} can be interrupted"),
            gdb.interrupt()?.reason,
            StopReason::Stopped,
        );
        check_in_barrier(cx, &mut gdb, index)?;
    }
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

/// How many frames lie within `__syncthreads` depends on HIP's headers.
fn check_in_barrier(cx: &Cx, gdb: &mut Debugger, index: u32) -> Result<()> {
    let name = format!("wave {index} is in the barrier");
    if !cx.has(Need::DeviceBacktraces) {
        // Without a backtrace the instruction tells. A waiting wave is at it, or just past it.
        let instructions = gdb.transcript(&["x/i $pc", "x/i $pc - 4"])?;
        cx.check_match(name, &instructions, r"\bs_barrier");
        return Ok(());
    }
    let mut frames = gdb.backtrace()?;
    let kernel = frames.pop().required("the kernel's frame")?;
    let called = frames.pop().unwrap_or_default();
    cx.check_eq(name, called.function, "__syncthreads");
    cx.check_eq(
        format!("wave {index} came from the kernel"),
        kernel.function,
        "meet",
    );
    let barrier = Some(gdb.line_of("the barrier")?);
    cx.check_eq(
        format!("wave {index} came from the barrier's line"),
        kernel.line,
        barrier,
    );
    Ok(())
}
