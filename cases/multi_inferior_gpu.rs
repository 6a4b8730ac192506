//! One debugger holds the waves of several processes at once.

use std::collections::BTreeSet;

use gdbcases::{Case, Cx, Gpus, Need, Result, marker};

use super::common::EXITED;

pub const CASE: Case = Case::new("multi-inferior-gpu", run)
    .summary("Several inferiors are stopped in kernels at once")
    .gpus(Gpus::UpTo(CHILDREN))
    .needs(&[Need::MultiInferior, Need::NonStop, Need::SharedDevice]);

const CHILDREN: usize = 3;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
    gdb.quietly("set detach-on-fork off")?;
    gdb.run_to("main")?;
    gdb.break_at("sign")?;
    gdb.break_at(marker("all have ended"))?;
    gdb.in_background("continue -a")?;

    let mut waves: Vec<_> = gdb
        .wait_for_stops(CHILDREN)?
        .iter()
        .filter(|stop| stop.function() == "sign")
        .filter_map(|stop| stop.thread)
        .collect();
    waves.sort();
    cx.check_eq(
        "each child stops in its kernel",
        waves.iter().map(|wave| wave.inferior()).collect::<Vec<_>>(),
        [2, 3, 4],
    );
    cx.check_eq(
        "their waves are listed together",
        gdb.waves()?
            .iter()
            .map(|wave| wave.id)
            .collect::<BTreeSet<_>>(),
        waves.iter().copied().collect::<BTreeSet<_>>(),
    );

    for (wave, child) in waves.into_iter().zip(0..) {
        gdb.select_thread(wave)?;
        cx.check_eq(
            format!("child {child} has its own argument"),
            gdb.print_int("child")?,
            child,
        );
        gdb.in_background("continue")?;
    }
    // The parent may learn of the last exit before the debugger reports it.
    let (mut ends, others): (Vec<_>, Vec<_>) = gdb
        .wait_for_stops(CHILDREN + 1)?
        .into_iter()
        .partition(|stop| stop.reason == EXITED);
    ends.sort_by_key(|end| end.inferior);
    cx.check_eq(
        "each child exits normally",
        ends.iter()
            .filter_map(|end| end.inferior)
            .collect::<Vec<_>>(),
        [2, 3, 4],
    );
    cx.check_eq(
        "the parent sees them end",
        others
            .iter()
            .filter_map(|stop| stop.line)
            .collect::<Vec<_>>(),
        [gdb.line_of("all have ended")?],
    );
    gdb.command("inferior 1")?;
    gdb.continue_to_exit()
}
