//! Attaching to a program whose kernel is running, and leaving it running.

use gdbcases::{Case, Cx, Debugger, Exit, Need, Result};

use super::common::{self, check_architecture};
use super::spinning::{IS_SPINNING, read_flags, release, the_wave};

pub const CASE: Case = Case::new("device-attach", run)
    .summary("attach, --pid and detach with a live wave")
    .programs(common::spin)
    .needs(&[Need::Attach]);

fn run(cx: &Cx) -> Result<()> {
    let executable = cx.executable()?;
    let mut program = cx.launch(&executable).spawn()?;
    program.wait_for_line(IS_SPINNING)?;
    let pid = program.pid();

    cx.variant("with the file", || {
        let mut gdb = cx.launch(&executable).debug()?;
        visit(cx, &mut gdb, pid)
    });
    cx.variant("without the file", || {
        let mut gdb = cx.launch_bare().debug()?;
        visit(cx, &mut gdb, pid)
    });
    cx.variant("with the file command", || {
        let mut gdb = cx.launch_bare().debug()?;
        let load = format!("file {:?}", executable.path());
        gdb.check("file reads the symbols", &load, "^Reading symbols from ")?;
        visit(cx, &mut gdb, pid)?;

        let reply = gdb.command_agreeing("file")?;
        cx.check_match("file discards them", &reply, "No symbol file now");
        cx.prefixed("again", || visit(cx, &mut gdb, pid))
    });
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

fn visit(cx: &Cx, gdb: &mut Debugger, pid: u32) -> Result<()> {
    gdb.attach(pid)?;
    inspect(cx, gdb)?;
    detach(cx, gdb, pid)
}

fn inspect(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let wave = the_wave(gdb)?;
    let focus = gdb.select_thread(wave.id)?;
    cx.check_eq("the wave can be selected", focus.thread, wave.id);
    cx.check_eq("it is in the kernel", gdb.outermost_function()?, "spin");
    gdb.given(Need::Lanes)
        .check("its first lane is selected", "thread", r", lane 0\b")?;
    if cx.supports(Need::DeviceVariables, "snapshot: argument of the kernel") {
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
