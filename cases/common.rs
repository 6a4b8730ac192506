//! What several cases share.

use gdbcases::{Cx, Debugger, Exit, Need, Program, Required, Result, StopReason, Table};

/// The waves of [`many_waves`]; each is a work-group of 32.
pub const WAVES: usize = 16;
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

/// Checks which inferior is selected, and returns that dialogue and the frame for a snapshot.
#[track_caller]
pub fn inferior_and_frame(gdb: &mut Debugger, inferior: u32) -> Result<String> {
    gdb.check_int(format!("$_inferior is {inferior}"), "$_inferior", inferior)?;
    Ok(gdb.last_transcript() + &gdb.transcript(&["frame"])?)
}

/// Checks what the debugger says of the session while a wave is selected.
pub fn check_session(cx: &Cx, gdb: &mut Debugger, hits: usize) -> Result<()> {
    // Upstream GDB, which has no lanes, has no table of agents either.
    let name = "the wave's agent is starred";
    if cx.supports(Need::Lanes, name) {
        let mut agents = gdb.agents()?;
        agents.retain(|agent| agent.debuggable);
        let own_agent = gdb.selected_wave()?.agent.required("the wave's agent")?;
        cx.check_eq(name, agents.starred(), [own_agent]);
    }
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
    gdb.given(Need::Lanes).check(
        "$_wave_id is listed",
        "show convenience",
        r#"^\$_wave_id = "\(\d+,0,0\)/0"$"#,
    )?;
    check_architecture(gdb)
}

pub fn check_architecture(gdb: &mut Debugger) -> Result<()> {
    gdb.given(Need::AmdIsa).check(
        "the architecture is the GPU's",
        "show architecture",
        r#"currently "amdgcn:gfx[^"]+""#,
    )
}
