//! Watchpoints on memory that the host or a kernel writes.

use gdbcases::{Breakpoint, Case, Cx, Debugger, Need, Result, Stop, gpu_function, marker};

pub const CASE: Case = Case::new("watchpoint-basic", run)
    .summary("Watchpoints set on the host and in a kernel: several, disabled, deleted")
    .needs(&[Need::DeviceWatchpoints, Need::Unoptimized])
    .independent_variants(9);

/// The program launches its kernel twice, for three rounds each.
const ROUNDS: usize = 6;
// What the two places hold at the start, and after each round.
const LEFT: [i128; ROUNDS + 1] = [0, 1, 3, 6, 7, 9, 12];
const RIGHT: [i128; ROUNDS + 1] = [0, 100, 300, 600, 700, 900, 1200];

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
    for round in 2..=ROUNDS {
        check_round(cx, &mut gdb, left, LEFT, round)?;
    }
    gdb.continue_to_exit()
}

fn set_in_kernel(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("count"))?;
    // From a wave, gdb finds a host global only with its file's name.
    let place = "*'watchpoint-basic.cpp'::right";
    let right = gdb.watch(&format!("-location {place}"))?;
    let rounds = (1..=ROUNDS).map(|round| check_round(cx, &mut gdb, right, RIGHT, round));
    let stops = rounds.collect::<Result<Vec<Stop>>>()?;
    let afterwards = gdb.dialogue(|gdb| {
        gdb.transcript(&["info watchpoints"])?;
        gdb.check_int("the last value is read", place, RIGHT[ROUNDS])
    })?;
    let reports = String::from_iter(stops.iter().map(Stop::without_place));
    cx.snapshot("through two dispatches", &(reports + &afterwards));
    gdb.continue_to_exit()
}

fn deleted_in_kernel(cx: &Cx) -> Result<()> {
    let mut gdb = debug_from(cx, "before the kernel")?;
    let left = gdb.watch("-location *left")?;
    if !first_write_is_seen(cx, &mut gdb, left)? {
        return Ok(());
    }
    cx.check("a wave made the write", gdb.is_on_wave()?);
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
    check_round(cx, &mut gdb, right, RIGHT, 1)?;
    for round in 2..=ROUNDS {
        check_round(cx, &mut gdb, left, LEFT, round)?;
        check_round(cx, &mut gdb, right, RIGHT, round)?;
    }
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
    for round in 1..=2 {
        check_round(cx, &mut gdb, right, RIGHT, round)?;
    }
    gdb.quietly(&format!("enable {left}"))?;
    gdb.quietly(&format!("disable {right}"))?;
    for round in 3..=ROUNDS {
        check_round(cx, &mut gdb, left, LEFT, round)?;
    }
    gdb.quietly(&format!("enable {right}"))?;
    check_round(cx, &mut gdb, right, RIGHT, ROUNDS)?;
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
    Ok(cx.check_change(&stop, left, LEFT[0], LEFT[1]))
}

/// Continues to the write that this round makes to the watched place.
#[track_caller]
fn check_round(
    cx: &Cx,
    gdb: &mut Debugger,
    point: Breakpoint,
    values: [i128; ROUNDS + 1],
    round: usize,
) -> Result<Stop> {
    let stop = gdb.resume("continue")?;
    cx.check_change(&stop, point, values[round - 1], values[round]);
    Ok(stop)
}
