//! Attaching to a program whose kernel is running, and leaving it running.

use gdbcases::{Case, Cx, Debugger, Error, Exit, Need, Result};

use super::common::{self, check_architecture};

pub const CASE: Case = Case::new("device-attach", run)
    .summary("attach, --pid and detach with a live wave")
    .programs(common::spin)
    .needs(&[Need::Attach]);

fn run(cx: &Cx) -> Result<()> {
    let executable = cx.executable()?;
    let mut program = cx.launch(&executable).spawn()?;
    program.wait_for_line("the kernel is spinning")?;
    let pid = program.pid();

    for (name, launch) in [
        ("with the file", cx.launch(&executable)),
        ("without the file", cx.launch_bare()),
    ] {
        cx.variant(name, || {
            let mut gdb = launch.debug()?;
            gdb.attach(pid)?;
            inspect(cx, &mut gdb)?;
            detach(cx, &mut gdb, pid)
        });
    }
    cx.prefixed("with --pid", || {
        let mut gdb = cx
            .launch_bare()
            .debugger_arg(format!("--pid={pid}"))
            .debug()?;
        inspect(cx, &mut gdb)?;
        gdb.quietly("select-frame function spin")?;
        gdb.print("flags->may_end = 1")?;
        detach(cx, &mut gdb, pid)?;
        cx.check_eq("the program ends well", program.wait()?, Exit::Code(0));
        Ok(())
    })
}

/// Some GPUs do not know a wave's work-group after an attach, so it is not chosen by that.
fn inspect(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let waves = gdb.waves()?;
    let [wave] = &waves[..] else {
        return Err(Error::unexpected("one wave", gdb.last_transcript()));
    };
    cx.check_eq(
        "the wave can be selected",
        gdb.select_thread(wave.id)?.lane.map(|lane| lane.index),
        Some(0),
    );
    cx.check_eq(
        "it is in the kernel",
        gdb.backtrace()?.last().map(|frame| frame.function.as_str()),
        Some("spin"),
    );
    check_architecture(cx, gdb)
}

fn detach(cx: &Cx, gdb: &mut Debugger, pid: u32) -> Result<()> {
    cx.check_match(
        "detach names the process",
        &gdb.detach()?,
        &format!(r"^\[Inferior 1 \(process {pid}\) detached\]$"),
    );
    Ok(())
}
