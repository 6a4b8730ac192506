//! Attaching through GDB/MI to a program whose kernel is running.

use gdbcases::{Case, Cx, Need, Result};

use super::common;

pub const CASE: Case = Case::new("mi-attach", run)
    .summary("-target-attach with a live wave")
    .programs(common::spin)
    .needs(&[Need::Attach]);

fn run(cx: &Cx) -> Result<()> {
    let mut program = cx.launch(&cx.executable()?).spawn()?;
    program.wait_for_line("the kernel is spinning")?;
    let mut gdb = cx.launch_bare().debug_mi()?;
    cx.check_eq(
        "the attach succeeds",
        gdb.command(&format!("-target-attach {}", program.pid()))?
            .result
            .class,
        "^done",
    );
    cx.kfail(
        &["sm_*"],
        "cuda-gdb 13.0 crashes while it attaches through MI",
    );
    cx.check_eq(
        "every thread stops",
        gdb.wait_for_stop()?["stopped-threads"].text(),
        Some("all"),
    );
    let groups = gdb.query("-list-thread-groups")?;
    cx.check_eq(
        "the process is the inferior",
        groups["groups"][0]["pid"].text(),
        Some(&*program.pid().to_string()),
    );

    cx.needing(Need::WaveThreads, "the wave is a thread", || {
        let threads = gdb.query("-thread-info")?;
        let states: Vec<_> = threads["threads"]
            .items()
            .filter(|thread| thread["frame"]["func"].text() == Some("spin"))
            .map(|thread| thread["state"].text())
            .collect();
        cx.check_eq("the wave is a thread", states, [Some("stopped")]);
        Ok(())
    })?;
    cx.check_eq(
        "the detach succeeds",
        gdb.command("-target-detach")?.result.class,
        "^done",
    );
    Ok(())
}
