//! A GPU reports a write late. One in a kernel's last statement must still be reported.
//!
//! `sim` reports every write at once, so it cannot lose one in the way that a GPU does.

use gdbcases::{Case, Cx, Debugger, Need, Result, marker};

pub const CASE: Case = Case::new("watchpoint-at-end-of-shader", run)
    .summary("A write in a kernel's last statement is reported, with and without precise memory")
    .needs(&[Need::DeviceWatchpoints]);

/// After a wave's line was shown, gdb finds a host global only with its file's name.
const WORD: &str = "*'watchpoint-at-end-of-shader.cpp'::word";

fn run(cx: &Cx) -> Result<()> {
    cx.variant("precise-memory=off", || {
        let mut gdb = before_second_kernel(cx)?;
        last_write(cx, &mut gdb)
    });
    cx.variant("precise-memory=on", || {
        cx.require(Need::PreciseMemory)?;
        let mut gdb = before_second_kernel(cx)?;
        gdb.quietly("set amdgpu precise-memory on")?;
        last_write(cx, &mut gdb)
    });
    Ok(())
}

fn before_second_kernel(cx: &Cx) -> Result<Debugger> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("before the second kernel"))?;
    gdb.check_int("the first kernel has written", WORD, 11)?;
    Ok(gdb)
}

fn last_write(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let point = gdb.watch(&format!("-location {WORD}"))?;
    let stop = gdb.resume("continue")?;
    if !cx.check_change(&stop, point, 11, 22) {
        // The program has run to its end.
        return Ok(());
    }
    gdb.check_on_wave("a wave made it")?;
    cx.check_match(
        "the switch to it is announced",
        &stop.text,
        r"^\[Switching to ",
    );
    let afterwards = gdb.dialogue(|gdb| {
        gdb.transcript(&["info watchpoints"])?;
        gdb.check_int("the new value is read", WORD, 22)
    })?;
    cx.check_match("it has one hit", &afterwards, "already hit 1 time$");
    cx.snapshot("after the write", &(stop.without_place() + &afterwards));
    gdb.continue_to_exit()
}
