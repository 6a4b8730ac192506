//! Attaching through GDB/MI to a program whose kernel is running.

use gdbcases::{Case, Cx, MiDebugger, Need, Required, Result, Rows};

use super::common;
use super::spinning::{FLAGS_WHILE_SPINNING, IS_SPINNING};

pub const CASE: Case = Case::new("mi-attach", run)
    .summary("-target-attach with a live wave")
    .programs(common::spin)
    .needs(&[Need::Attach]);

fn run(cx: &Cx) -> Result<()> {
    let mut program = cx.launch_own()?.spawn()?;
    program.wait_for_line(IS_SPINNING)?;
    let pid = program.pid().to_string();

    let mut gdb = cx.launch_bare().debug_mi()?;
    let attach = gdb.command(&format!("-target-attach {pid}"))?;
    cx.check_eq("the attach succeeds", attach.result.class, "^done");
    let stop = gdb.wait_for_stop()?;
    cx.check_eq("every thread stops", &stop["stopped-threads"], "all");
    let inferiors = gdb.query("-list-thread-groups")?;
    cx.check_eq(
        "the process is the inferior",
        &inferiors["groups"][0]["pid"],
        pid.as_str(),
    );

    if cx.supports(Need::WaveThreads, "the wave is a thread") {
        check_wave(cx, &mut gdb)?;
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

fn check_wave(cx: &Cx, gdb: &mut MiDebugger) -> Result<()> {
    let reply = gdb.query("-thread-info")?;
    let threads = reply["threads"].rows();
    let waves = threads.such_that(|thread| &thread["frame"]["func"] == "spin");
    cx.check_eq("the wave is a thread", waves.len(), 1);
    cx.check_each("it is stopped", &waves, |wave| &wave["state"] == "stopped");
    let table = gdb.command(r#"-interpreter-exec console "info threads""#)?;
    cx.check_match("it is known as a wave", &table.console, "AMDGPU Wave ");
    Ok(())
}
