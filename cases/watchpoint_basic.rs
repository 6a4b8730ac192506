//! Watchpoints on memory that the host or a kernel writes.

use gdbcases::{Breakpoint, Case, Cx, Debugger, Need, Result, StopReason, marker};

pub const CASE: Case = Case::new("watchpoint-basic", run)
    .summary("Watchpoints set on the host and in a kernel: several, disabled, deleted")
    .needs(&[Need::DeviceWatchpoints, Need::Unoptimized]);

const LEFT: [i128; 4] = [0, 1, 3, 6];
const RIGHT: [i128; 4] = [0, 100, 300, 600];

fn run(cx: &Cx) -> Result<()> {
    let story = |name: &str, start: &str, body: &dyn Fn(&mut Debugger) -> Result<()>| {
        cx.variant(name, || {
            let mut gdb = cx.debug()?;
            gdb.run_to(marker(start))?;
            body(&mut gdb)?;
            gdb.continue_to_exit()
        });
    };
    for start in ["before the runtime", "before the kernel"] {
        story(&format!("host variable, {start}"), start, &|gdb| {
            let point = gdb.watch("on_host")?;
            check_change(cx, gdb, &point, &[5, 17], 1)
        });
    }
    story("set before the kernel", "before the kernel", &|gdb| {
        let left = gdb.watch("-location *left")?;
        (1..=3).try_for_each(|round| check_change(cx, gdb, &left, &LEFT, round))
    });
    story("set in the kernel", "before the kernel", &|gdb| {
        gdb.run_to("count")?;
        let right = gdb.watch("-location *other")?;
        (1..=3).try_for_each(|round| check_change(cx, gdb, &right, &RIGHT, round))
    });
    story("deleted in the kernel", "before the kernel", &|gdb| {
        let left = gdb.watch("-location *left")?;
        check_change(cx, gdb, &left, &LEFT, 1)?;
        cx.check("a wave made the write", gdb.focus()?.lane.is_some());
        gdb.delete_breakpoints()
    });
    story("two at once", "before the kernel", &|gdb| {
        let (left, right) = (
            gdb.watch("-location *left")?,
            gdb.watch("-location *right")?,
        );
        (1..=3).try_for_each(|round| {
            check_change(cx, gdb, &left, &LEFT, round)
                .and_then(|()| check_change(cx, gdb, &right, &RIGHT, round))
        })
    });
    story("disabled", "before the kernel", &|gdb| disabled(cx, gdb));
    for kind in ["rwatch", "awatch"] {
        cx.variant(kind, || on_reads(cx, kind));
    }
    Ok(())
}

fn check_change(
    cx: &Cx,
    gdb: &mut Debugger,
    point: &Breakpoint,
    values: &[i128],
    round: usize,
) -> Result<()> {
    let seen = match gdb.resume("continue")?.reason {
        StopReason::Watchpoint {
            number,
            old: Some(old),
            new: Some(new),
        } => Ok((number, old.int()?, new.int()?)),
        other => Err(other),
    };
    let (old, new) = (values[round - 1], values[round]);
    cx.check_eq(
        format!("{old} becomes {new}"),
        seen,
        Ok((point.number, old, new)),
    );
    Ok(())
}

fn disabled(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let (left, right) = (
        gdb.watch("-location *left")?,
        gdb.watch("-location *right")?,
    );
    check_change(cx, gdb, &left, &LEFT, 1)?;
    gdb.quietly(&format!("disable {}", left.number))?;
    (1..=2).try_for_each(|round| check_change(cx, gdb, &right, &RIGHT, round))?;
    gdb.quietly(&format!("enable {}", left.number))?;
    gdb.quietly(&format!("disable {}", right.number))?;
    check_change(cx, gdb, &left, &LEFT, 3)
}

/// The host can watch reads, and an AMD GPU cannot.
fn on_reads(cx: &Cx, kind: &str) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("before the runtime"))?;
    gdb.command(&format!("{kind} on_host"))?;
    let read = gdb.resume("continue")?.reason;
    cx.check_that("the host's read is seen", read, |read| matches!(read, StopReason::Watchpoint { new: Some(value), .. } if value.text() == "5"));
    cx.needing(
        Need::AmdRuntime,
        "it is refused once the GPU is in use",
        || {
            gdb.check(
                "it is refused once the GPU is in use",
                "continue",
                "Could not insert hardware watchpoint",
            )
            .map(drop)
        },
    )
}
