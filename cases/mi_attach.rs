//! Attaching through GDB/MI to a program whose kernel is running.
//!
//! It leaves out no check of ROCgdb's test, which ends at the attach.

use gdbcases::{Case, Cx, MiDebugger, Need, Required, Result};

use super::common;
use super::spinning::{FLAGS_WHILE_SPINNING, IS_SPINNING};

pub const CASE: Case = Case::new("mi-attach", run)
    .summary("-target-attach with a live wave")
    .programs(common::spin)
    .needs(&[Need::Attach]);

fn run(cx: &Cx) -> Result<()> {
    let mut program = cx.launch(&cx.executable()?).spawn()?;
    program.wait_for_line(IS_SPINNING)?;
    let pid = program.pid().to_string();

    let mut gdb = cx.launch_bare().debug_mi()?;
    let attach = gdb.command(&format!("-target-attach {pid}"))?;
    cx.check_eq("the attach succeeds", attach.result.class, "^done");
    cx.check_eq(
        "every thread stops",
        gdb.wait_for_stop()?["stopped-threads"].text(),
        Some("all"),
    );
    let inferiors = gdb.query("-list-thread-groups")?;
    cx.check_eq(
        "the process is the inferior",
        inferiors["groups"][0]["pid"].text(),
        Some(pid.as_str()),
    );

    let name = "the wave is a thread";
    if cx.supports(Need::WaveThreads, name) {
        cx.check_eq(name, states_in_kernel(&mut gdb)?, ["stopped"]);
        let threads = gdb.command(r#"-interpreter-exec console "info threads""#)?;
        cx.check_match("it is known as a wave", &threads.console, "AMDGPU Wave ");
    }

    let command = "-data-evaluate-expression *flags_on_host";
    let reply = gdb.query(command)?;
    let flags = reply["value"].text().required("a value")?;
    cx.check_eq("the kernel's flags are read", flags, FLAGS_WHILE_SPINNING);
    cx.snapshot("flags of the kernel", &format!("(gdb) {command}\n{flags}"));

    let detach = gdb.command("-target-detach")?;
    cx.check_eq("the detach succeeds", detach.result.class, "^done");
    Ok(())
}

/// The state of each thread that `-thread-info` shows in the kernel.
fn states_in_kernel(gdb: &mut MiDebugger) -> Result<Vec<String>> {
    let mut states = Vec::new();
    for thread in gdb.query("-thread-info")?["threads"].items() {
        if thread["frame"]["func"].text() == Some("spin") {
            states.push(thread["state"].text().required("a state")?.to_owned());
        }
    }
    Ok(states)
}
