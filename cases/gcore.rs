//! A core file that the debugger writes has the same threads and waves as the live program.
//!
//! A variable that is changed after the writing is the control.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Debugger, Dim3, Need, Program, Required, Result, gpu_marker};

pub const CASE: Case = Case::new("gcore", run)
    .summary("A core file holds the waves, their pcs and their data, with and without PIE")
    .programs(|| vec![pie(), no_pie()])
    .needs(&[Need::GpuCode, Need::DeviceVariables]);

const CORE: &str = "waves.dump";

fn pie() -> Program {
    Program::new("gcore.cpp").flag("-fPIE").flag("-pie")
}

fn no_pie() -> Program {
    Program::new("gcore.cpp").flag("-no-pie")
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("pie", || save_and_load(cx, &pie()));
    cx.variant("no pie", || save_and_load(cx, &no_pie()));
    Ok(())
}

fn save_and_load(cx: &Cx, program: &Program) -> Result<()> {
    let executable = cx.build(program)?;
    let mut live = cx.launch(&executable).debug()?;
    live.run_to(gpu_marker("all are in place"))?;
    let host_threads = live.host_threads()?.len();
    let waves = places(&mut live)?;
    cx.check_eq("four waves are alive", waves.len(), 4);
    live.save_core(CORE)?;
    live.check_int("the live program is changed", "waiting = 99", 99)?;
    live.continue_to_exit()?;
    drop(live);

    let mut gdb = cx.launch(&executable).debug()?;
    gdb.load_core(CORE)?;
    // It may be huge, and the debugger has it open now.
    gdb.quietly(&format!("shell rm {CORE}"))?;
    cx.check_eq("each wave is where it was", places(&mut gdb)?, waves);
    // A core has the host's threads too, where waves are threads.
    cx.given(Need::WaveThreads).check_eq(
        "the host has as many threads",
        gdb.host_threads()?.len(),
        host_threads,
    );
    gdb.select_wave([3, 0, 0], 0)?;
    gdb.check_int("an argument is read", "ticket", 77)?;
    gdb.check_int("a global is as it was saved", "waiting", 3)?;
    cx.snapshot_once_recorded("in the core", &gdb.transcript(&["backtrace"])?);
    Ok(())
}

#[derive(Debug, PartialEq)]
struct WavePlace {
    group: Dim3,
    pc: i128,
}

fn places(gdb: &mut Debugger) -> Result<Vec<WavePlace>> {
    let mut places = Vec::new();
    for wave in gdb.waves()? {
        gdb.select_thread(wave.id)?;
        places.push(WavePlace {
            group: wave.group().required("a work-group")?,
            pc: gdb.print_int("$pc")?,
        });
    }
    Ok(places)
}
