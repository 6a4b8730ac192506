//! In non-stop mode each wave reports its own stop, and is resumed by itself.

use std::collections::BTreeSet;

use gdbcases::{Case, Cx, Debugger, Need, Result, StopReason, ThreadId, marker};

use super::common::{self, EXITED, WAVES, check_hit, check_session};

pub const CASE: Case = Case::new("nonstop-mode", run)
    .summary("One stop for each wave, continue -a, and back to all-stop")
    .programs(common::many_waves)
    .needs(&[Need::NonStop, Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.quietly("set non-stop on")?;
    let point = gdb.break_at("compute")?.number;

    cx.prefixed("first run", || {
        let threads = run_to_all_stops(cx, &mut gdb, point)?;
        let listed: BTreeSet<_> = gdb
            .waves()?
            .iter()
            .filter(|wave| wave.frame.is_some())
            .map(|wave| wave.id)
            .collect();
        cx.check_eq("those waves are listed as stopped", &listed, &threads);
        cx.check(
            "the host runs on",
            gdb.threads()?
                .iter()
                .filter(|thread| thread.wave.is_none())
                .all(|thread| thread.frame.is_none()),
        );
        cx.check(
            "a stop does not change the selection",
            gdb.focus()?.lane.is_none(),
        );

        let chosen = gdb.select_wave([2, 0, 0], 0)?.thread;
        check_session(cx, &mut gdb, WAVES)?;
        cx.check_eq(
            "continue moves one wave",
            gdb.run_to(marker("last line"))?.thread,
            Some(chosen),
        );
        gdb.waves()?;
        cx.snapshot("one wave ahead", &gdb.last_transcript());
        gdb.continue_to_exit()
    })?;

    cx.prefixed("second run", || {
        run_to_all_stops(cx, &mut gdb, point)?;
        gdb.quietly(&format!("disable {point}"))?;
        gdb.continue_to_exit()?;
        cx.check_eq(
            "a new run passes the disabled breakpoint",
            gdb.resume("run")?.reason,
            EXITED,
        );
        gdb.quietly(&format!("enable {point}"))
    })?;

    cx.prefixed("all-stop again", || {
        gdb.quietly("set non-stop off")?;
        check_hit(cx, "one wave stops", &gdb.resume("run")?, point, "compute");
        cx.check(
            "the host stops too",
            gdb.threads()?.iter().all(|thread| thread.frame.is_some()),
        );
        check_hit(
            cx,
            "the next wave stops",
            &gdb.resume("continue")?,
            point,
            "compute",
        );
        gdb.command("clear compute")?;
        gdb.continue_to_exit()
    })
}

fn run_to_all_stops(cx: &Cx, gdb: &mut Debugger, point: u32) -> Result<BTreeSet<ThreadId>> {
    gdb.in_background("run")?;
    let stops = gdb.wait_for_stops(WAVES)?;
    let hits: Vec<_> = stops
        .iter()
        .map(|stop| (stop.reason.clone(), stop.lanes.len(), stop.switched_to))
        .collect();
    cx.check_eq(
        "each banner names 32 lanes, and no switch",
        hits,
        vec![(StopReason::Breakpoint(point), 32, None); WAVES],
    );
    let threads: BTreeSet<_> = stops.iter().filter_map(|stop| stop.thread).collect();
    cx.check_eq("each wave reports once", threads.len(), WAVES);
    Ok(threads)
}
