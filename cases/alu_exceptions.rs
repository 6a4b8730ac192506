//! An arithmetic exception gives SIGFPE once the debugger has enabled it in the wave. The kernel
//! first does the same operation on harmless numbers, and ends with a debug trap. Those are the
//! controls.
//!
//! It leaves out `set amdgpu precise-alu-exceptions`, which takes effect from gfx12 on.

use std::time::Duration;

use gdbcases::{
    Case, Cx, Debugger, Launch, Need, Program, Result, Rows, Stop, StopReason, Thread,
    gpu_function, gpu_marker,
};

pub const CASE: Case = Case::new("alu-exceptions", each_exception)
    .summary("Each of seven arithmetic exceptions gives SIGFPE, right after its instruction")
    .needs(&[Need::AmdIsa])
    .independent_variants(8);

pub const RESUME: Case = Case::new("resume-exception", resume)
    .summary("A wave that is resumed with its SIGFPE stays halted")
    .programs(|| vec![Program::new("alu-exceptions.cpp")])
    .needs(&[Need::AmdIsa, Need::NonStop]);

#[derive(Clone, Copy)]
struct Exception {
    name: &'static str,
    /// Its place among the bits that enable exceptions.
    bit: u32,
    /// What the program is to do. It is also the marker of the line that does it.
    operation: &'static str,
    numbers: [&'static str; 2],
    /// The instruction that raises it.
    instruction: &'static str,
}

#[rustfmt::skip]
const EXCEPTIONS: [Exception; 7] = [
    Exception { name: "invalid",    bit: 0, operation: "root",            numbers: ["-1", "0"],        instruction: "sqrt_f32" },
    Exception { name: "denorm",     bit: 1, operation: "multiply",        numbers: ["1e-45", "1"],     instruction: "mul_f32" },
    FLOAT_DIV0,
    Exception { name: "overflow",   bit: 3, operation: "multiply",        numbers: ["1e30", "1e30"],   instruction: "mul_f32" },
    Exception { name: "underflow",  bit: 4, operation: "multiply",        numbers: ["1e-30", "1e-30"], instruction: "mul_f32" },
    Exception { name: "inexact",    bit: 5, operation: "multiply",        numbers: ["1.1", "1.1"],     instruction: "mul_f32" },
    Exception { name: "int_div0",   bit: 6, operation: "divide-integers", numbers: ["1", "0"],         instruction: "rcp_iflag_f32" },
];

const FLOAT_DIV0: Exception = Exception {
    name: "float_div0",
    bit: 2,
    operation: "reciprocal",
    numbers: ["0", "0"],
    instruction: "rcp_f32",
};

fn launch(cx: &Cx, exception: Exception) -> Result<Launch> {
    let [a, b] = exception.numbers;
    let launch = cx.launch_own()?.arg(exception.operation).arg(a).arg(b);
    Ok(launch.env("HIP_SKIP_ABORT_ON_GPU_ERROR", "0"))
}

/// From gfx12 on, the bits have a register of their own.
fn enable(cx: &Cx, gdb: &mut Debugger, Exception { bit, .. }: Exception) -> Result<()> {
    if cx.facts().architecture.starts_with("gfx12") {
        gdb.quietly(&format!(
            "set $trap_ctrl = (unsigned) $trap_ctrl | 1 << {bit}"
        ))
    } else {
        gdb.quietly(&format!("set $mode = (unsigned) $mode | 0x1000 << {bit}"))
    }
}

fn each_exception(cx: &Cx) -> Result<()> {
    for exception in EXCEPTIONS {
        cx.variant(exception.name, || raise(cx, exception));
    }
    cx.variant("not enabled", || {
        let mut gdb = launch(cx, FLOAT_DIV0)?.debug()?;
        let stop = gdb.resume("run")?;
        cx.check_signal("the kernel comes to its trap", &stop, "SIGTRAP");
        gdb.continue_to_exit()
    });
    Ok(())
}

fn raise(cx: &Cx, exception: Exception) -> Result<()> {
    // An optimiser may divide integers in another way.
    if exception.name == "int_div0" {
        cx.require(Need::Unoptimized)?;
    }
    let mut gdb = launch(cx, exception)?.debug()?;
    gdb.run_to(gpu_function("calculate"))?;
    enable(cx, &mut gdb, exception)?;
    gdb.run_to(gpu_marker("with the given numbers"))?;
    gdb.run_to(gpu_marker(exception.operation))?;

    let stop = step_until_a_signal(&mut gdb)?;
    cx.check_signal("a step gives SIGFPE", &stop, "SIGFPE");
    let instruction = exception.instruction;
    let just_after = format!(r"\A   0x.*{instruction}.*\n=> 0x");
    gdb.check(
        "the pc is just after the instruction",
        "x/2i $before",
        &just_after,
    )?;
    cx.snapshot_once_recorded("the signal", &stop.without_place());

    let stop = gdb.resume("continue")?;
    cx.check_signal("the runtime aborts", &stop, "SIGABRT");
    gdb.check_output("it says why", "HSA_STATUS_ERROR_EXCEPTION")
}

/// Repeats `stepi`, at most 150 times. `$before` is then the pc before the last step.
fn step_until_a_signal(gdb: &mut Debugger) -> Result<Stop> {
    let mut steps = 0;
    loop {
        gdb.quietly("set $before = $pc")?;
        let stop = gdb.resume("stepi")?;
        steps += 1;
        if stop.reason != StopReason::Stepped || steps == 150 {
            return Ok(stop);
        }
    }
}

fn resume(cx: &Cx) -> Result<()> {
    cx.variant("with the signal", || {
        let mut gdb = hold_all_at_the_exception(cx)?;
        gdb.in_background("continue")?;
        let stop = gdb.stop_within(Duration::from_secs(2))?;
        cx.check_eq(
            "the wave does not come to its trap",
            stop.map(|stop| stop.reason),
            None,
        );
        Ok(())
    });
    cx.variant("without the signal", || {
        let mut gdb = hold_all_at_the_exception(cx)?;
        let stop = gdb.resume("signal 0")?;
        cx.check_signal("the wave comes to its trap", &stop, "SIGTRAP");
        cx.snapshot_once_recorded("the trap", &stop.without_place());
        Ok(())
    });
    Ok(())
}

/// The host's threads are stopped too, since the runtime would abort once it hears of the exception.
fn hold_all_at_the_exception(cx: &Cx) -> Result<Debugger> {
    let mut gdb = launch(cx, FLOAT_DIV0)?.non_stop(true).debug()?;
    gdb.run_to(gpu_function("calculate"))?;
    enable(cx, &mut gdb, FLOAT_DIV0)?;
    let stop = gdb.resume("continue")?;
    cx.check_signal("the division gives SIGFPE", &stop, "SIGFPE");

    let running = gdb.threads()?.such_that(Thread::is_running);
    gdb.command("interrupt -a")?;
    gdb.wait_for_stops(running.len())?;
    gdb.check_on_wave("the wave is still selected")?;
    Ok(gdb)
}
