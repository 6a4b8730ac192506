//! Waves that have ended leave the thread list.

use gdbcases::{Case, Cx, Need, Required, Result, gpu_function, marker};

pub const CASE: Case =
    Case::new("update-thread-list", run).summary("Waves that have ended leave the thread list");

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    gdb.break_at(gpu_function("mark"))?;
    let mut dispatches = Vec::new();
    for round in [0, 1] {
        cx.prefixed(format!("round {round}"), || {
            let stop = gdb.resume("continue")?;
            cx.check_stop("the kernel stops", &stop, "mark");
            gdb.given(Need::DeviceVariables).check_int(
                "it is this round's launch",
                "round",
                round,
            )?;
            cx.check_eq("there is one wave", gdb.waves()?.len(), 1);
            let wave = gdb.selected_wave()?;
            dispatches.push(wave.dispatch.required("the wave's dispatch")?);
            Ok(())
        })?;
    }
    cx.check_that(
        "the second wave is of another dispatch",
        dispatches,
        |ids| ids[0] != ids[1],
    );

    gdb.run_to(marker("both have ended"))?;
    cx.check_eq("no wave is left", gdb.waves()?, []);
    // The runtime's own threads may be anywhere, even in code that has debug information.
    cx.mask(r"^ +\d+ +Thread .*\n", "")?;
    cx.given(Need::Unoptimized)
        .snapshot("at the end", &gdb.last_transcript());
    gdb.continue_to_exit()
}
