//! Waves are stepped and continued over `s_endpgm`, their last instruction: with no breakpoint on
//! it, and over a breakpoint both in place and by a displaced step.
//!
//! The step before the last, after which the wave is still alive, is the control. So are the hits
//! of the waves that have not ended yet.

use gdbcases::{Case, Cx, Debugger, Need, Program, Result, StopReason, gpu_function, gpu_symbol};

use super::common::check_each_group_once;

pub const STEP: Case = Case::new("step-over-kernel-exit", step)
    .summary("stepi over a wave's last instruction says that it exited, and keeps it selected")
    .programs(kernel_exit)
    .needs(&[Need::AmdIsa])
    .independent_variants(6);

pub const CONTINUE: Case = Case::new("continue-over-kernel-exit", continue_all)
    .summary("Ten waves continue from their last instruction, and none comes back")
    .programs(kernel_exit)
    .needs(&[Need::AmdIsa])
    .independent_variants(6);

const WAVES: usize = 10;

/// How a wave leaves its last instruction.
const STEP_OVERS: [&str; 3] = ["no breakpoint", "in place", "displaced"];

fn kernel_exit() -> Vec<Program> {
    vec![Program::new("kernel-exit.cpp")]
}

fn start(cx: &Cx, waves: usize, step_over: &str) -> Result<Debugger> {
    let mut gdb = cx.launch_own()?.arg(waves.to_string()).debug()?;
    if step_over == "in place" {
        gdb.quietly("set displaced-stepping off")?;
    } else if step_over == "displaced" {
        gdb.quietly("set displaced-stepping on")?;
    }
    Ok(gdb)
}

fn step(cx: &Cx) -> Result<()> {
    for step_over in STEP_OVERS {
        for locking in ["off", "on"] {
            let name = format!("{step_over}, scheduler-locking={locking}");
            cx.variant(name, || step_to_the_end(cx, step_over, locking));
        }
    }
    Ok(())
}

fn step_to_the_end(cx: &Cx, step_over: &str, locking: &str) -> Result<()> {
    let mut gdb = start(cx, 1, step_over)?;
    gdb.run_to(gpu_symbol("before_the_end"))?;
    gdb.quietly(&format!("set scheduler-locking {locking}"))?;
    let stop = gdb.resume("stepi")?;
    cx.check_eq(
        "the wave outlives one step",
        stop.reason,
        StopReason::Stepped,
    );
    gdb.check("it is on its last instruction", "x/i $pc", r"\ss_endpgm$")?;
    if step_over != "no breakpoint" {
        gdb.break_at(gpu_symbol("the_end"))?;
    }

    let thread = gdb.print_int("$_thread")?;
    let wave = r"AMDGPU Wave \d+:\d+:\d+:1 \(0,0,0\)/0";
    let reply = gdb.reply_to("stepi")?;
    cx.check_match(
        "its exit is announced",
        &reply,
        &format!(r"^\[{wave}.* exited\]$"),
    );
    cx.check_match(
        "the step is given up",
        &reply,
        r"^Command aborted, thread exited\.$",
    );
    let selected = format!(r"^\[Current thread is {thread}\b.*\({wave}.*\) \(exited\)\]$");
    gdb.check("it stays selected, under its name", "thread", &selected)?;
    cx.snapshot_once_recorded("after the exit", &gdb.transcript(&["thread"])?);
    Ok(())
}

fn continue_all(cx: &Cx) -> Result<()> {
    for step_over in STEP_OVERS {
        cx.variant(format!("{step_over}, to the next kernel"), || {
            let mut gdb = bring_all_to_the_end(cx, step_over)?;
            // A stop on the device makes the debugger list the waves anew.
            gdb.break_at(gpu_function("follow_up"))?;
            let reply = continue_past_the_end(cx, &mut gdb)?;
            cx.check_match(
                "the next kernel stops",
                &reply,
                r"hit Breakpoint \d+, .*follow_up \(",
            );
            cx.check_eq("its wave is the only one", gdb.waves()?.len(), 1);
            cx.snapshot_once_recorded("the next kernel", &gdb.transcript(&["frame"])?);
            Ok(())
        });
        cx.variant(format!("{step_over}, to the exit"), || {
            let mut gdb = bring_all_to_the_end(cx, step_over)?;
            let reply = continue_past_the_end(cx, &mut gdb)?;
            cx.check_match(
                "the program ends",
                &reply,
                r"^\[Inferior 1 .* exited normally\]$",
            );
            Ok(())
        });
    }
    Ok(())
}

fn bring_all_to_the_end(cx: &Cx, step_over: &str) -> Result<Debugger> {
    let mut gdb = start(cx, WAVES, step_over)?;
    if step_over == "no breakpoint" {
        gdb.run_to(gpu_symbol("the_end"))?;
    } else {
        gdb.run_to("main")?;
        let point = gdb.break_at(gpu_symbol("the_end"))?;
        let mut groups = Vec::new();
        for hit in 1..=WAVES {
            let stop = gdb.resume("continue")?;
            cx.check_hit(format!("hit {hit}"), &stop, point, "end_at_once");
            groups.push(gdb.selected_group()?);
        }
        check_each_group_once(cx, "each wave hit it once", groups, WAVES);
    }
    gdb.check(
        "the wave is on its last instruction",
        "x/i $pc",
        r"\ss_endpgm$",
    )?;
    Ok(gdb)
}

/// A dead wave that the debugger takes for a new one is announced as `AMDGPU Wave ?:?:?:1 (?,?,?)/?`.
fn continue_past_the_end(cx: &Cx, gdb: &mut Debugger) -> Result<String> {
    let reply = gdb.command("continue")?;
    cx.check_no_match("no dead wave comes back", &reply, r"AMDGPU Wave.*\?");
    Ok(reply)
}
