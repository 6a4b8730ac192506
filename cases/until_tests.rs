//! `until` in one wave among several.

use gdbcases::{Case, Cx, Debugger, Error, Need, Result, Stop, marker};

use super::common::{self, WAVES};

pub const CASE: Case = Case::new("until-tests", run)
    .summary(
        "until with the scheduler locked, after a conditional breakpoint, and in non-stop mode",
    )
    .programs(common::many_waves)
    .needs(&[Need::WaveThreads, Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    cx.variant("locked", || {
        let mut gdb = cx.debug()?;
        gdb.break_at("compute")?;
        let hit = gdb.resume("run")?;
        gdb.quietly("set scheduler-locking on")?;
        let stop = gdb.resume("until")?;
        gdb.check_at("with no location it goes one line", &stop, "second line")?;
        until_last_line(cx, &mut gdb, &hit)?;
        gdb.quietly("set scheduler-locking off")?;
        gdb.command("clear compute")?;
        gdb.continue_to_exit()
    });
    cx.variant("conditional", || {
        cx.require(Need::Python)?;
        let mut gdb = cx.debug()?;
        let hit = gdb.run_to_wave(marker("second line"), [3, 0, 0], 0)?;
        until_last_line(cx, &mut gdb, &hit)?;
        cx.check_eq(
            "the lines between have run",
            gdb.print_int("result")?,
            96 * 6 + 3,
        );
        gdb.continue_to_exit()
    });
    cx.variant("non-stop", || {
        let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
        gdb.break_at("compute")?;
        gdb.in_background("run")?;
        let hit = gdb.wait_for_stops(WAVES)?.swap_remove(WAVES / 2);
        gdb.select_thread(
            hit.thread
                .ok_or_else(|| Error::unexpected("a banner that names its wave", &hit.text))?,
        )?;
        until_last_line(cx, &mut gdb, &hit)?;
        let first = gdb.line_of("first line").ok();
        let unmoved = gdb
            .waves()?
            .iter()
            .filter(|wave| wave.frame.as_ref().is_some_and(|frame| frame.line == first))
            .count();
        cx.check_eq("the other waves have not moved", unmoved, WAVES - 1);
        gdb.continue_to_exit()
    });
    Ok(())
}

fn until_last_line(cx: &Cx, gdb: &mut Debugger, hit: &Stop) -> Result<()> {
    let stop = gdb.until(marker("last line"))?;
    gdb.check_at("it reaches the location", &stop, "last line")?;
    cx.check_eq(
        "it stays in the kernel and in the wave",
        (stop.function(), Some(gdb.focus()?.thread)),
        ("compute", hit.thread),
    );
    gdb.check(
        "info line agrees",
        "info line",
        &format!("^Line {} of ", gdb.line_of("last line")?),
    )
    .map(drop)
}
