//! What the `info` and `show` commands say while a wave is selected.

use gdbcases::{Case, Cx, Debugger, Need, Required, Result, Rows, Table, gpu_function};

use super::bit_extract::{self, KERNEL};
use super::common::check_architecture;

pub const CASE: Case = Case::new("show-info", run)
    .summary(
        "info agents, threads, sharedlibrary, breakpoints and inferiors, and show, in a kernel",
    )
    .programs(|| vec![bit_extract::program()]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let point = gdb.break_at(gpu_function(KERNEL))?;
    cx.check_hit("a wave stops", &gdb.resume("run")?, point, KERNEL);

    if cx.supports(Need::DeviceTables, "info agents") {
        agents(cx, &mut gdb)?;
    }
    threads(cx, &mut gdb)?;
    check_architecture(&mut gdb)?;
    if cx.supports(Need::RocgdbWording, "show convenience") {
        convenience(cx, &mut gdb)?;
    }
    libraries(cx, &mut gdb)?;
    gdb.check(
        "the hit is counted",
        "info breakpoints",
        &format!(r"(?s)^{point} +breakpoint +keep y .*already hit 1 time$"),
    )?;
    gdb.given(Need::DeviceVariables)
        .snapshot("breakpoints", ["info breakpoints"])?;
    gdb.check(
        "the process is listed",
        "info inferiors",
        r"Num +Description +Connection +Executable *\n\* 1 +process \d+ .*bit-extract *\n?\z",
    )?;

    let clear = format!("clear {KERNEL}");
    gdb.check("clear deletes it", &clear, "^Deleted breakpoint")?;
    gdb.continue_to_exit()
}

fn agents(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let own = gdb.selected_agent()?;
    let agents = gdb.agents()?;
    let table = gdb.last_transcript();
    cx.check_eq("the wave's agent is starred", agents.starred(), [own]);
    let agent = agents
        .such_that(|agent| agent.id == own)
        .only("a row for the wave's agent")?;
    cx.check_eq(
        "it has the GPU's architecture",
        agent.architecture,
        cx.facts().architecture,
    );
    // amd-dbgapi takes the name from the machine's `pci.ids`, and makes one up where it cannot.
    cx.check_no_match(
        "the device's name is known",
        &agent.name,
        r"^$|^Device \w{4}:\w{4}$",
    );
    cx.check_no_match(
        "the list of names draws no warning",
        &table,
        "amd-dbgapi: warning:",
    );
    cx.given(Need::RocgdbWording).check_match(
        "the columns of info agents",
        &table,
        r"(?i)^ +Id +State +Target Id +Architecture +Device Name +Cores +Threads +Location *$",
    );
    cx.given(Need::RocgdbWording).check_match(
        "the cells of the agent",
        &table,
        r"^\* \d+ +A +AMDGPU Agent \(GPUID \d+\) +\S+ +.+ \d+ +\d+ +(\w+:)?\w+:\w+\.\d *$",
    );
    Ok(())
}

fn threads(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let selected = gdb.focus()?.thread;
    cx.check_eq("the wave is starred", gdb.waves()?.starred(), [selected]);
    gdb.given(Need::WaveThreads).check(
        "the form of info threads",
        "info threads",
        r"(?si)^ +Id +Target Id +Frame *$.*^\* \d+ +AMDGPU Wave \d+:\d+:\d+:\d+ \([01],0,0\)/[0-3] ",
    )
}

fn convenience(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let selected = gdb.waves()?.into_iter().find(|wave| wave.current);
    let selected = selected.required("a starred wave")?;
    let thread = selected.id;
    let [x, y, z] = selected.group().required("the wave's work-group")?;
    let index = selected.index().required("the wave's place in it")?;
    let listed = gdb.command("show convenience")?;
    cx.check_match(
        "$_thread is the wave's number",
        &listed,
        &format!(r"^\$_thread = {thread}$"),
    );
    cx.check_match(
        "$_wave_id is the wave's place",
        &listed,
        &format!(r#"^\$_wave_id = "\({x},{y},{z}\)/{index}"$"#),
    );
    Ok(())
}

fn libraries(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    const ROW: &str = r"^0x[0-9a-f]+ +0x[0-9a-f]+ +(?:Yes|No)(?: \(\*\))? +";
    const NUMBER: &str = "(?:0x[0-9a-f]+|[0-9]+)";
    let range = format!("[#?]offset={NUMBER}&size={NUMBER}");
    let code_object = format!(r"{ROW}(?:memory://\d+{range}|file:///[^ #?\n]+(?:{range})?)$");

    let table = gdb.command("info sharedlibrary")?;
    cx.check_match(
        "the columns of info sharedlibrary",
        &table,
        "^From +To +Syms Read +Shared Object Library *$",
    );
    cx.check_match(
        "the host's C library is listed",
        &table,
        &format!(r"{ROW}/.*/libc[.-]"),
    );
    cx.given(Need::AmdRuntime).check_match(
        "the runtime's and the program's code objects are listed",
        &table,
        &format!("{code_object}(?s:.*){code_object}"),
    );
    Ok(())
}
