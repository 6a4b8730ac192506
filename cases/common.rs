//! What several cases share.

use gdbcases::{Cx, Debugger, Exit, Need, Program, Result, Stop, StopReason};

/// The waves of [`many_waves`]; each is a work-group of 32.
pub const WAVES: usize = 6;
pub const EXITED: StopReason = StopReason::Exited(Exit::Code(0));

pub fn simple() -> Vec<Program> {
    vec![Program::new("simple.cpp")]
}

pub fn many_waves() -> Vec<Program> {
    vec![Program::new("many-waves.cpp")]
}

pub fn spin() -> Vec<Program> {
    vec![Program::new("spin.cpp")]
}

pub fn signal(name: &str) -> StopReason {
    StopReason::Signal(name.into())
}

/// Checks that `stop` is a hit of this breakpoint in this function.
#[track_caller]
pub fn check_hit(cx: &Cx, name: &str, stop: &Stop, breakpoint: u32, function: &str) {
    cx.check_eq(
        name,
        (&stop.reason, stop.function()),
        (&StopReason::Breakpoint(breakpoint), function),
    );
}

/// The work-group of the selected wave.
pub fn selected_group(gdb: &mut Debugger) -> Result<Option<[u32; 3]>> {
    Ok(gdb.focus()?.lane.and_then(|lane| lane.wave.group))
}

/// Checks what the debugger says of the session while a wave is selected.
pub fn check_session(cx: &Cx, gdb: &mut Debugger, hits: usize) -> Result<()> {
    let owners = gdb
        .agents()?
        .into_iter()
        .filter(|agent| agent.current && agent.debuggable);
    let own_agent = gdb.focus()?.lane.and_then(|lane| lane.wave.agent);
    cx.check_eq(
        "the wave's agent is starred",
        owners.map(|agent| Some(agent.id)).collect::<Vec<_>>(),
        [own_agent],
    );
    gdb.check(
        "the hits are counted",
        "info breakpoints",
        &format!(r"already hit {hits} times?$"),
    )?;
    gdb.check(
        "the process is listed",
        "info inferiors",
        r"^\* 1 +process \d+ ",
    )?;
    gdb.check(
        "$_wave_id is listed",
        "show convenience",
        r#"^\$_wave_id = "\(\d+,0,0\)/0"$"#,
    )?;
    check_architecture(cx, gdb)
}

pub fn check_architecture(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let name = "the architecture is the GPU's";
    cx.needing(Need::AmdIsa, name, || {
        gdb.check(name, "show architecture", r#"currently "amdgcn:gfx\w+""#)
            .map(drop)
    })
}
