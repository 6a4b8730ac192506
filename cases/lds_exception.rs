//! A store beyond a work-group's shared memory is reported, if the GPU is asked to.
//!
//! A store to the last byte in range is the control.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_function};

pub const CASE: Case = Case::new("lds-exception", run)
    .summary("A store beyond shared memory gives SIGBUS, or is lost while reporting is off")
    .needs(&[Need::GpuCode]);

const SHOW: &str = "show amdgpu lds-exception";

fn run(cx: &Cx) -> Result<()> {
    cx.variant("reporting off", || {
        cx.require(Need::AmdgpuSettings)?;
        the_store_is_lost(cx, &mut cx.debug()?)
    });

    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    // An NVIDIA GPU always reports it.
    if cx.has(Need::AmdIsa) {
        turn_reporting_on(cx, &mut gdb)?;
    }
    let stop = gdb.resume("continue")?;
    cx.check_signal("the store faults", &stop, "SIGBUS");
    gdb.check_on_wave("a wave is selected")?;
    cx.check_stop("it is in the kernel", &stop, "overreach");
    if cx.supports(Need::DeviceGlobals, "the store in range") {
        gdb.check_int("the store in range was kept", "bytes_kept", 1)?;
        let dialogue = stop.without_place() + &gdb.last_transcript();
        cx.snapshot_once_recorded("at the fault", &dialogue);
    }
    Ok(())
}

/// ROCgdb has the setting only if its amd-dbgapi does.
fn require_setting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let is_known = !gdb.reply_to(SHOW)?.starts_with("Undefined ");
    cx.require_that(is_known, "the debugger has no `amdgpu lds-exception`")
}

fn the_store_is_lost(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    require_setting(cx, gdb)?;
    gdb.run_to(gpu_function("overreach"))?;
    let off = r"exception reporting is off \(currently disabled\)";
    gdb.check("that is the default", SHOW, off)?;
    let stop = gdb.resume("continue")?;
    cx.check_signal("the kernel aborts", &stop, "SIGABRT");
    let message = r"Device-side assertion `bytes\[beyond\] == 'b'' failed\.";
    gdb.check_output("it misses its byte", message)
}

fn turn_reporting_on(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    require_setting(cx, gdb)?;
    let reply = gdb.reply_to("set amdgpu lds-exception on")?;
    let is_honoured = !reply.contains("could not be changed");
    cx.require_that(is_honoured, "the GPU cannot report such a store")?;
    let on = r"exception reporting is on \(currently enabled\)";
    gdb.check("reporting is on", SHOW, on)?;
    Ok(())
}
