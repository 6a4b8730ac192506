//! What several cases share.

use gdbcases::{
    Breakpoint, Cx, Debugger, Exit, Need, Program, Required, Result, Stop, StopReason, Table,
};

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

/// Checks that `end` is the normal exit of this inferior.
#[track_caller]
pub fn check_exit(cx: &Cx, name: impl AsRef<str>, end: Stop, inferior: u32) {
    cx.check_eq(name, (end.reason, end.inferior), (EXITED, Some(inferior)));
}

/// Checks that `stop` reports this change of a watched value. The check is named "OLD becomes NEW".
#[track_caller]
pub fn check_change(cx: &Cx, stop: &Stop, point: &Breakpoint, old: i128, new: i128) -> bool {
    let seen = match &stop.reason {
        StopReason::Watchpoint {
            number,
            old: Some(old),
            new: Some(new),
        } => format!("watchpoint {number}: {old} becomes {new}"),
        _ => stop.text.clone(),
    };
    let change = format!("{old} becomes {new}");
    let expected = format!("watchpoint {}: {change}", point.number);
    cx.check_eq(change, seen, expected)
}

/// What the report of a signal or a watchpoint says on every machine, for a snapshot. The thread
/// that it names and the place where that has come to are left out.
pub fn report_of(stop: &Stop) -> String {
    const OPENINGS: [&str; 4] = [
        "received signal ",
        "Hardware watchpoint ",
        "Old value = ",
        "New value = ",
    ];
    let mut report = String::new();
    for line in stop.text.lines() {
        if let Some(start) = OPENINGS.iter().find_map(|opening| line.find(opening)) {
            report += &line[start..];
            report.push('\n');
        }
    }
    report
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
