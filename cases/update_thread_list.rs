//! Waves that have ended leave the thread list.

use gdbcases::{Case, Cx, Result, marker};

pub const CASE: Case =
    Case::new("update-thread-list", run).summary("Waves that have ended leave the thread list");

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    gdb.break_at("mark")?;
    let mut dispatches = Vec::new();
    for round in 0..2 {
        gdb.resume("continue")?;
        cx.check_eq(
            format!("round {round}: the kernel stops"),
            gdb.print_int("round")?,
            round,
        );
        let waves = gdb.waves()?;
        cx.check_eq(format!("round {round}: there is one wave"), waves.len(), 1);
        dispatches.extend(waves.iter().filter_map(|thread| thread.wave?.dispatch));
    }
    cx.check_that(
        "the second wave is of another dispatch",
        dispatches,
        |ids| matches!(ids[..], [one, two] if one != two),
    );
    gdb.run_to(marker("both have ended"))?;
    cx.check_eq("no wave is left", gdb.waves()?, []);
    gdb.continue_to_exit()
}
