//! `info sharedlibrary` lists code objects by their URIs, after the host's libraries. The list
//! before the launch, which lacks the program's code object, is the control.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_function};

use super::common::{check_step_without_symbols, simple};

pub const CASE: Case = Case::new("info-sharedlibrary", run)
    .summary("Code objects are listed as well-formed URIs, from a wave and from a host thread")
    .programs(simple)
    .needs(&[Need::AmdRuntime]);

const HEADING: &str = r"^From +To +Syms Read +Shared Object Library$";
const ROW: &str = r"^0x[0-9a-f]+ +0x[0-9a-f]+ +(?:Yes|No)(?: \(\*\))? +";

/// The grammar of amd-dbgapi's `AMD_DBGAPI_CODE_OBJECT_INFO_URI_NAME`.
const PATH: &str = r"(?:/(?:[A-Za-z0-9_.~-]|%[0-9A-F]{2})+)+";
const RANGE: &str = r"[#?]offset=(?:0x[0-9a-f]+|\d+)&size=(?:0x[0-9a-f]+|\d+)";

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let table = gdb.command("info sharedlibrary")?;
    cx.check_no_match("at first no code object is listed", &table, "://");

    let wave = gdb.run_to(gpu_function("add"))?.named_thread()?;
    let from_wave = cx.prefixed("from a wave", || check_table(cx, &mut gdb))?;
    gdb.select_main_thread()?;
    let from_host = cx.prefixed("from the host", || check_table(cx, &mut gdb))?;
    cx.check_eq("both see the same", from_host, from_wave);

    let own_row = gdb.transcript(&["info sharedlibrary /simple#"])?;
    cx.snapshot_once_recorded("the program's code object", &own_row);

    gdb.select_thread(wave)?;
    gdb.quietly("nosharedlibrary")?;
    check_step_without_symbols(&mut gdb)?;
    gdb.command("sharedlibrary")?;
    gdb.continue_to_exit()
}

fn check_table(cx: &Cx, gdb: &mut Debugger) -> Result<String> {
    let table = gdb.command("info sharedlibrary")?;
    cx.check_match("the heading", &table, HEADING);
    cx.check_match(
        "a library of the host",
        &table,
        &format!(r"{ROW}/.*/libamdhip64\.so"),
    );
    let in_file = format!("{ROW}file://{PATH}/simple{RANGE}$");
    cx.check_match("the program's code object", &table, &in_file);
    let in_memory = format!(r"{ROW}memory://\d+{RANGE}$");
    cx.check_match("the runtime's code object", &table, &in_memory);
    Ok(table)
}
