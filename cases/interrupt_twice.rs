//! A second request to stop a wave, made before the first is answered, does no harm.

use gdbcases::{Case, Cx, LaneFilter, LaneState, Need, Result, StopReason, marker};

use super::common;

pub const CASE: Case = Case::new("interrupt-twice", run)
    .summary("Two stop requests in a row to one running wave")
    .programs(common::spin)
    .needs(&[Need::NonStop]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
    let thread = gdb.run_to(marker("spinning"))?.thread;
    gdb.block("define interrupt-twice", &["interrupt", "interrupt"])?;
    gdb.in_background("continue")?;
    cx.check_eq(
        "the wave runs",
        gdb.lanes(LaneFilter::Used)?
            .iter()
            .map(|lane| lane.state)
            .collect::<Vec<_>>(),
        [LaneState::Running],
    );
    cx.check(
        "it is listed as running",
        gdb.waves()?.iter().all(|wave| wave.frame.is_none()),
    );

    gdb.check(
        "the requests draw no complaint",
        "interrupt-twice",
        r"\A\s*\z",
    )?;
    let stop = gdb.wait_for_stop()?;
    cx.check_eq(
        "the wave stops",
        (stop.reason, stop.thread),
        (StopReason::Stopped, thread),
    );
    // A second report would be taken for this stop.
    cx.check_eq(
        "it stops once, and can go on",
        gdb.run_to(marker("spinning"))?.thread,
        thread,
    );
    gdb.print("flags->may_end = 1")?;
    gdb.continue_to_exit()
}
