//! A second request to stop a wave, made before the first is answered, does no harm.

use gdbcases::{Case, Cx, Need, Result, StopReason, gpu_marker};

use super::common;
use super::spinning::{release, the_wave};

pub const CASE: Case = Case::new("interrupt-twice", run)
    .summary("Two stop requests in a row to one running wave")
    .programs(common::spin)
    .needs(&[Need::NonStop, Need::RepeatedStopRequests]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug_non_stop()?;
    gdb.run_to(gpu_marker("spinning"))?;
    gdb.block("define interrupt-twice", &["interrupt", "interrupt"])?;
    gdb.in_background("continue")?;
    let wave = the_wave(&mut gdb)?;
    cx.check("it is listed as running", wave.is_running());
    if cx.supports(Need::Lanes, "the wave runs") {
        gdb.check("the wave runs", "info lanes", r"\A.*\n\* 0 +R .*\n\z")?;
        gdb.snapshot("before the requests", ["info lanes"])?;
    }

    gdb.check(
        "the requests draw no complaint",
        "interrupt-twice",
        r"\A\s*\z",
    )?;
    let stop = gdb.wait_for_stop()?;
    cx.check_eq("a stop is reported", stop.reason, StopReason::Stopped);
    cx.check_eq("the wave stops", stop.thread, Some(wave.id));
    // A second report would be taken for this stop.
    let next = gdb.run_to(gpu_marker("spinning"))?;
    cx.check_eq("it stops once, and can go on", next.thread, Some(wave.id));
    gdb.given(Need::DeviceVariables)
        .snapshot("after the requests", ["info lanes"])?;
    release(&mut gdb)?;
    gdb.continue_to_exit()
}
