//! In non-stop mode a wave steps over a breakpoint while another wave of its dispatch runs. The
//! breakpoint must stay in, so the debugger steps a copy of the instruction somewhere else.
//!
//! On `sim` the copy is made by gdb's code for x86-64.

use gdbcases::{Case, Cx, Debugger, Need, Result, Rows, Stop, Thread, gpu_marker};

pub const CASE: Case = Case::new("nonstop-displaced", run)
    .summary("One wave steps over a breakpoint while another of its dispatch runs")
    .needs(&[Need::NonStop]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_own()?.with_own_logging().non_stop(true).debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_marker("the first line"))?;
    let stop = gdb.resume("continue")?;
    cx.check_hit("one wave stops", &stop, point, "let_it_end");
    gdb.select_thread(stop.named_thread()?)?;
    check_second_runs(cx, &mut gdb, "the other runs before the step")?;

    let stop = next_with_log(&mut gdb)?;
    gdb.check_at("next reaches the second line", &stop, "the second line")?;
    // If gdb cannot do that, it stops every thread in silence and takes the breakpoint out.
    cx.check_match(
        "the instruction was displaced",
        &cx.read_file("displaced.log")?,
        r"^\s*\[displaced\] .*prepared successfully",
    );
    check_second_runs(cx, &mut gdb, "the other runs after the step")?;
    gdb.given(Need::DeviceVariables)
        .check_int("the line took effect", "yes", 1)?;
    gdb.given(Need::WaveNames)
        .and(Need::Unoptimized)
        .snapshot("after the step", ["info threads"])?;
    gdb.continue_to_exit()
}

/// What gdb says of displaced stepping goes to a file, which keeps it out of the stop's report.
fn next_with_log(gdb: &mut Debugger) -> Result<Stop> {
    gdb.quietly("set logging file displaced.log")?;
    gdb.quietly("set logging debugredirect on")?;
    gdb.command_expecting("set logging enabled on", "^Redirecting debug output")?;
    gdb.quietly("set debug displaced on")?;
    let stop = gdb.resume("next")?;
    gdb.quietly("set debug displaced off")?;
    gdb.command_expecting("set logging enabled off", "^Done logging")?;
    Ok(stop)
}

#[track_caller]
fn check_second_runs(cx: &Cx, gdb: &mut Debugger, name: &str) -> Result<()> {
    let running = gdb.waves()?.such_that(Thread::is_running);
    cx.check_eq(name, running.column(Thread::group), [Some([1, 0, 0])]);
    Ok(())
}
