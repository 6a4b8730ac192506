//! Watchpoints on memory that the host or a kernel writes.
//!
//! The kernel is launched twice. In turn it takes `*left` through 1, 3, 6, 7, 9 and 12, and `*right`
//! through a hundred times those.

use gdbcases::{Breakpoint, Case, Cx, Debugger, Need, Result, Stop, gpu_function, marker};

pub const CASE: Case = Case::new("watchpoint-basic", run)
    .summary("Watchpoints set on the host and in a kernel: several, disabled, deleted")
    .needs(&[Need::DeviceWatchpoints])
    .independent_variants(9);

fn run(cx: &Cx) -> Result<()> {
    for start in ["before the runtime", "before the kernel"] {
        cx.variant(format!("host variable, {start}"), || on_host(cx, start));
    }
    cx.variant("set before the kernel", || set_before_kernel(cx));
    cx.variant("set in the kernel", || set_in_kernel(cx));
    cx.variant("deleted in the kernel", || deleted_in_kernel(cx));
    cx.variant("two at once", || two_at_once(cx));
    cx.variant("disabled", || disabled(cx));
    for command in ["rwatch", "awatch"] {
        cx.variant(command, || on_reads(cx, command));
    }
    Ok(())
}

fn on_host(cx: &Cx, start: &str) -> Result<()> {
    let mut gdb = debug_from(cx, start)?;
    let point = gdb.watch("on_host")?;
    cx.check_change(&gdb.resume("continue")?, point, 5, 17);
    gdb.continue_to_exit()
}

fn set_before_kernel(cx: &Cx) -> Result<()> {
    let mut gdb = debug_from(cx, "before the kernel")?;
    let left = gdb.watch("-location *left")?;
    if !first_write_is_seen(cx, &mut gdb, left)? {
        return Ok(());
    }
    continue_to_change(cx, &mut gdb, left, 1, 3)?;
    continue_to_change(cx, &mut gdb, left, 3, 6)?;
    continue_to_change(cx, &mut gdb, left, 6, 7)?;
    continue_to_change(cx, &mut gdb, left, 7, 9)?;
    continue_to_change(cx, &mut gdb, left, 9, 12)?;
    gdb.continue_to_exit()
}

fn set_in_kernel(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("count"))?;
    // From a wave, gdb finds a host global only with its file's name.
    let place = "*'watchpoint-basic.cpp'::right";
    let right = gdb.watch(&format!("-location {place}"))?;
    let stops = [
        continue_to_change(cx, &mut gdb, right, 0, 100)?,
        continue_to_change(cx, &mut gdb, right, 100, 300)?,
        continue_to_change(cx, &mut gdb, right, 300, 600)?,
        // The second dispatch.
        continue_to_change(cx, &mut gdb, right, 600, 700)?,
        continue_to_change(cx, &mut gdb, right, 700, 900)?,
        continue_to_change(cx, &mut gdb, right, 900, 1200)?,
    ];
    let afterwards = gdb.dialogue(|gdb| {
        gdb.transcript(&["info watchpoints"])?;
        gdb.check_int("the last value is read", place, 1200)
    })?;
    let reports = stops.map(|stop| stop.without_place()).concat();
    cx.snapshot("through two dispatches", &(reports + &afterwards));
    gdb.continue_to_exit()
}

fn deleted_in_kernel(cx: &Cx) -> Result<()> {
    let mut gdb = debug_from(cx, "before the kernel")?;
    let left = gdb.watch("-location *left")?;
    if !first_write_is_seen(cx, &mut gdb, left)? {
        return Ok(());
    }
    gdb.check_on_wave("a wave made the write")?;
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

fn two_at_once(cx: &Cx) -> Result<()> {
    let mut gdb = debug_from(cx, "before the kernel")?;
    let left = gdb.watch("-location *left")?;
    let right = gdb.watch("-location *right")?;
    if !first_write_is_seen(cx, &mut gdb, left)? {
        return Ok(());
    }
    continue_to_change(cx, &mut gdb, right, 0, 100)?;
    continue_to_change(cx, &mut gdb, left, 1, 3)?;
    continue_to_change(cx, &mut gdb, right, 100, 300)?;
    continue_to_change(cx, &mut gdb, left, 3, 6)?;
    continue_to_change(cx, &mut gdb, right, 300, 600)?;
    continue_to_change(cx, &mut gdb, left, 6, 7)?;
    continue_to_change(cx, &mut gdb, right, 600, 700)?;
    continue_to_change(cx, &mut gdb, left, 7, 9)?;
    continue_to_change(cx, &mut gdb, right, 700, 900)?;
    continue_to_change(cx, &mut gdb, left, 9, 12)?;
    continue_to_change(cx, &mut gdb, right, 900, 1200)?;
    gdb.continue_to_exit()
}

fn disabled(cx: &Cx) -> Result<()> {
    let mut gdb = debug_from(cx, "before the kernel")?;
    let left = gdb.watch("-location *left")?;
    let right = gdb.watch("-location *right")?;
    if !first_write_is_seen(cx, &mut gdb, left)? {
        return Ok(());
    }
    gdb.quietly(&format!("disable {left}"))?;
    continue_to_change(cx, &mut gdb, right, 0, 100)?;
    continue_to_change(cx, &mut gdb, right, 100, 300)?;
    gdb.quietly(&format!("enable {left}"))?;
    gdb.quietly(&format!("disable {right}"))?;
    continue_to_change(cx, &mut gdb, left, 3, 6)?;
    continue_to_change(cx, &mut gdb, left, 6, 7)?;
    continue_to_change(cx, &mut gdb, left, 7, 9)?;
    continue_to_change(cx, &mut gdb, left, 9, 12)?;
    gdb.quietly(&format!("enable {right}"))?;
    continue_to_change(cx, &mut gdb, right, 900, 1200)?;
    gdb.continue_to_exit()
}

/// The host can watch reads, and an AMD GPU cannot. The debugger refuses only as it inserts the
/// watchpoint, so one that went in before the runtime loaded stays in until the next stop.
fn on_reads(cx: &Cx, command: &str) -> Result<()> {
    const REFUSAL: &str = r"(?s)Could not insert hardware watchpoint \d+.*Command aborted\.";
    let watch = format!("{command} on_host");
    let mut gdb = debug_from(cx, "before the runtime")?;
    gdb.command_expecting(&watch, r"^Hardware .*watchpoint \d+: on_host$")?;
    let stop = gdb.resume("continue")?;
    cx.check_match("the host's read is seen", &stop.text, "^Value = 5$");
    gdb.given(Need::AmdRuntime).check(
        "it is refused once the GPU is in use",
        "continue",
        REFUSAL,
    )?;

    gdb.delete_breakpoints()?;
    gdb.command_expecting(&watch, r"^Hardware .*watchpoint \d+: on_host$")?;
    gdb.given(Need::AmdRuntime)
        .check("a new one is refused too", "continue", REFUSAL)
}

fn debug_from(cx: &Cx, start: &str) -> Result<Debugger> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker(start))?;
    Ok(gdb)
}

/// Where it is not, the program has run to its end, and so has the story.
fn first_write_is_seen(cx: &Cx, gdb: &mut Debugger, left: Breakpoint) -> Result<bool> {
    let stop = gdb.resume("continue")?;
    Ok(cx.check_change(&stop, left, 0, 1))
}

/// `continue`, up to a report that the watched value has gone from `old` to `new`.
#[track_caller]
fn continue_to_change(
    cx: &Cx,
    gdb: &mut Debugger,
    point: Breakpoint,
    old: i128,
    new: i128,
) -> Result<Stop> {
    let stop = gdb.resume("continue")?;
    cx.check_change(&stop, point, old, new);
    Ok(stop)
}
