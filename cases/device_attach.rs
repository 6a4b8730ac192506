//! Attaching to a program whose kernel is running, and leaving it running.
//!
//! Of ROCgdb's test, it leaves out the `file` commands: a new debugger stands for each.

use gdbcases::{Case, Cx, Debugger, Exit, Need, Result};

use super::common::{self, check_architecture};
use super::spinning::{IS_SPINNING, kernel_name, read_flags, release, the_wave};

pub const CASE: Case = Case::new("device-attach", run)
    .summary("attach, --pid and detach with a live wave")
    .programs(common::spin)
    .needs(&[Need::Attach]);

fn run(cx: &Cx) -> Result<()> {
    let executable = cx.executable()?;
    let mut program = cx.launch(&executable).spawn()?;
    program.wait_for_line(IS_SPINNING)?;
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
        let launch = cx.launch_bare().debugger_arg(format!("--pid={pid}"));
        let mut gdb = launch.debug()?;
        inspect(cx, &mut gdb)?;
        release(&mut gdb)?;
        detach(cx, &mut gdb, pid)?;
        cx.check_eq("the program ends well", program.wait()?, Exit::Code(0));
        Ok(())
    })
}

fn inspect(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let wave = the_wave(gdb)?;
    let focus = gdb.select_thread(wave.id)?;
    cx.check_eq("the wave can be selected", focus.thread, wave.id);
    cx.check_eq("it is in the kernel", kernel_name(gdb)?, "spin");
    gdb.given(Need::Lanes)
        .check("its first lane is selected", "thread", r", lane 0\b")?;
    let name = "snapshot: argument of the kernel";
    if cx.supports(Need::Lanes, name) && cx.supports(Need::Unoptimized, name) {
        // The wave may stand on any line of its loop, so no frame is printed.
        let dialogue = gdb.transcript(&["select-frame function spin"])? + &read_flags(cx, gdb)?;
        cx.snapshot("argument of the kernel", &dialogue);
    }
    check_architecture(gdb)
}

fn detach(cx: &Cx, gdb: &mut Debugger, pid: u32) -> Result<()> {
    let reply = gdb.detach()?;
    cx.check_match(
        "detach names the process",
        &reply,
        &format!(r"^\[Inferior 1 \(process {pid}\) detached\]$"),
    );
    cx.snapshot("detach", &reply);
    Ok(())
}
