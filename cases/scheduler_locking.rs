//! With the scheduler locked, one wave moves and the others stay where they are.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Frame, Need, Result, StopReason, ThreadId, marker};

use super::common::{self, EXITED, check_hit, check_session};

pub const CASE: Case = Case::new("scheduler-locking", run)
    .summary("next and step in one wave while the others are held")
    .programs(common::many_waves)
    .needs(&[Need::WaveThreads, Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    for mode in ["on", "step"] {
        cx.variant(format!("scheduler-locking={mode}"), || stepping(cx, mode));
    }
    cx.variant("the host alone", || host_alone(cx));
    Ok(())
}

fn other_waves(gdb: &mut Debugger) -> Result<Vec<(ThreadId, Option<Frame>)>> {
    Ok(gdb
        .waves()?
        .into_iter()
        .filter(|wave| !wave.current)
        .map(|wave| (wave.id, wave.frame))
        .collect())
}

fn stepping(cx: &Cx, mode: &str) -> Result<()> {
    let mut gdb = cx.debug()?;
    // It stays set: a wave that moved would report it.
    let point = gdb.break_at("compute")?.number;
    let thread = gdb.resume("run")?.thread;
    gdb.quietly(&format!("set scheduler-locking {mode}"))?;
    check_session(cx, &mut gdb, 1)?;
    let held = other_waves(&mut gdb)?;

    for (command, place) in [
        ("next", "second line"),
        ("next 2", "the call"),
        ("step", "in the helper"),
    ] {
        let stop = gdb.resume(command)?;
        cx.check_eq(
            format!("{command} ends as a step"),
            &stop.reason,
            &StopReason::Stepped,
        );
        gdb.check_at(format!("{command} reaches its line"), &stop, place)?;
        gdb.check(
            format!("info line agrees after {command}"),
            "info line",
            &format!("^Line {} of ", gdb.line_of(place)?),
        )?;
    }
    cx.check_eq(
        "the same wave is selected",
        Some(gdb.focus()?.thread),
        thread,
    );
    cx.check_eq(
        "the other waves have not moved",
        other_waves(&mut gdb)?,
        held,
    );

    gdb.quietly("set scheduler-locking off")?;
    gdb.quietly(&format!("disable {point}"))?;
    gdb.continue_to_exit()?;
    cx.check_eq(
        "a new run passes the disabled breakpoint",
        gdb.resume("run")?.reason,
        EXITED,
    );
    gdb.quietly(&format!("enable {point}"))?;
    check_hit(
        cx,
        "a new run hits the enabled breakpoint",
        &gdb.resume("run")?,
        point,
        "compute",
    );
    gdb.command("clear compute")?;
    cx.check_eq(
        "no wave stops once it is cleared",
        gdb.resume("continue")?.reason,
        EXITED,
    );
    Ok(())
}

fn host_alone(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("second line"))?;
    gdb.break_at(marker("last line"))?;
    gdb.quietly("set scheduler-locking on")?;
    gdb.command("thread 1")?;
    gdb.in_foreground("continue")?;
    cx.check_eq(
        "it waits for the held waves, in silence",
        gdb.stop_within(Duration::from_millis(300))?,
        None,
    );
    gdb.press_ctrl_c()?;
    cx.check_eq(
        "Ctrl-C stops it",
        gdb.wait_for_stop()?.reason,
        common::signal("SIGINT"),
    );
    gdb.quietly("set scheduler-locking off")?;
    let stop = gdb.resume("continue")?;
    gdb.check_at("the waves go on once they are released", &stop, "last line")
}
