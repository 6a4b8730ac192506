//! What several cases share.

use gdbcases::{
    Cx, Debugger, Dim3, Exit, Need, Program, Result, Stop, StopReason, Table, ThreadId,
};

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

/// What it takes to print `threadIdx` and its kin. On an AMD GPU they are no variables of the
/// program: the debugger's language supplies them.
pub fn built_in_variables(cx: &Cx) -> Need {
    if cx.has(Need::AmdIsa) {
        Need::HipLanguage
    } else {
        Need::DeviceVariables
    }
}

/// The threads that reported these stops, in the order of their numbers.
pub fn threads_of(stops: &[Stop]) -> Result<Vec<ThreadId>> {
    let mut threads = Vec::new();
    for stop in stops {
        threads.push(stop.named_thread()?);
    }
    Ok(distinct(threads))
}

/// The items in order, each once, as Tcl's `lsort -unique` gives them.
pub fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}

/// Checks that these are the work-groups (0,0,0), (1,0,0) and so on, in any order.
#[track_caller]
pub fn check_each_group_once(cx: &Cx, name: &str, groups: Vec<Dim3>, count: usize) {
    let every_group = (0..count as u32).map(|x| [x, 0, 0]);
    cx.check_unordered(name, groups, every_group);
}

/// After `nosharedlibrary`, the selected wave is in no known function.
pub fn check_step_without_symbols(gdb: &mut Debugger) -> Result<()> {
    let pc = gdb.print_int("/x $pc")?;
    let refusal = "^Cannot find bounds of current function";
    gdb.check("a step without symbols is refused", "step", refusal)?;
    gdb.check_int("the refused step leaves the pc", "/x $pc", pc)
}

/// Checks which inferior is selected, and returns that dialogue and the frame for a snapshot.
pub fn inferior_and_frame(gdb: &mut Debugger, inferior: u32) -> Result<String> {
    gdb.dialogue(|gdb| {
        gdb.check_int(format!("$_inferior is {inferior}"), "$_inferior", inferior)?;
        gdb.transcript(&["frame"])
    })
}

/// Checks that `info agents` stars the GPU of the selected wave, and no other.
#[track_caller]
pub fn check_agent_is_starred(cx: &Cx, gdb: &mut Debugger, name: &str) -> Result<()> {
    if cx.supports(Need::DeviceTables, name) {
        let agent = gdb.selected_agent()?;
        cx.check_eq(name, gdb.agents()?.starred(), [agent]);
    }
    Ok(())
}

/// Checks what the debugger says of the session while a wave is selected.
pub fn check_session(cx: &Cx, gdb: &mut Debugger, hits: usize) -> Result<()> {
    check_agent_is_starred(cx, gdb, "the wave's agent is starred")?;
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
    gdb.given(Need::RocgdbWording).check(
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
