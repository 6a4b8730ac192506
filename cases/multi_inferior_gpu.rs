//! One debugger holds the waves of several processes at once.
//!
//! `multi-inferior-gpu.exp` starts a child for each
//! GPU, where this starts three.

use gdbcases::{
    Case, Cx, Debugger, Gpus, Need, Program, Required, Result, Table, ThreadId, gpu_function,
    marker,
};

use super::common::{EXITED, inferior_and_frame};

pub const CASE: Case = Case::new("multi-inferior-gpu", |cx| a_few(cx, 3))
    .summary("Several inferiors are stopped in kernels at once")
    .gpus(Gpus::UpTo(3))
    .needs(NEEDS);

pub const STRESS: Case = Case::new("multi-inferior-stress", stress)
    .summary("16 and 24 inferiors are stopped in kernels on one GPU, and end one by one")
    .programs(|| vec![Program::new("multi-inferior-gpu.cpp")])
    .needs(NEEDS);

const NEEDS: &[Need] = &[Need::MultiInferior, Need::NonStop, Need::SharedDevice];
const FIRST_CHILD_INFERIOR: u32 = 2;

fn a_few(cx: &Cx, children: u32) -> Result<()> {
    let (mut gdb, waves) = stop_children(cx, children)?;
    snapshot_waves(cx, &mut gdb, "each child", &waves)?;
    release_last(cx, &mut gdb, &waves)
}

fn stress(cx: &Cx) -> Result<()> {
    for children in [16, 24] {
        cx.variant(format!("children={children}"), || many(cx, children));
    }
    Ok(())
}

fn many(cx: &Cx, children: u32) -> Result<()> {
    let (mut gdb, mut waves) = stop_children(cx, children)?;
    let inferiors = gdb.command("info inferiors")?;
    let processes = inferiors.lines().filter(|row| row.contains(" process "));
    cx.check_eq(
        "the parent and each child are listed",
        processes.count(),
        children as usize + 1,
    );

    let last = waves.pop().required("a child")?;
    for wave in waves {
        gdb.select_thread(wave)?;
        gdb.in_background("continue")?;
        let end = gdb.wait_for_stop()?;
        let name = format!("inferior {} alone exits normally", wave.inferior());
        cx.check_exit_of(name, &end, wave.inferior());
    }
    cx.check_eq("one wave is left", gdb.waves()?.ids(), [last]);
    snapshot_waves(cx, &mut gdb, &format!("the last of {children}"), &[last])?;
    release_last(cx, &mut gdb, &[last])
}

/// Returns the wave of each child, in order.
fn stop_children(cx: &Cx, children: u32) -> Result<(Debugger, Vec<ThreadId>)> {
    let launch = cx.launch(&cx.executable()?).arg(children.to_string());
    let mut gdb = launch.non_stop(true).debug()?;
    gdb.quietly("set detach-on-fork off")?;
    gdb.run_to("main")?;
    gdb.break_at(gpu_function("sign"))?;
    gdb.break_at(marker("all have ended"))?;
    gdb.in_background("continue -a")?;

    let mut waves = Vec::new();
    for stop in gdb.wait_for_stops(children as usize)? {
        if stop.function() == "sign" {
            waves.push(stop.named_thread()?);
        }
    }
    waves.sort();
    let expected: Vec<u32> = (FIRST_CHILD_INFERIOR..FIRST_CHILD_INFERIOR + children).collect();
    cx.check_eq(
        "each child stops in its kernel",
        inferiors_of(&waves),
        expected,
    );
    let mut listed = gdb.waves()?.ids();
    listed.sort();
    cx.check_eq("their waves are listed together", &listed, &waves);

    for &wave in &waves {
        gdb.select_thread(wave)?;
        let child = wave.inferior() - FIRST_CHILD_INFERIOR;
        let name = format!("child {child} has its own argument");
        gdb.given(Need::Lanes).check_int(name, "child", child)?;
    }
    Ok((gdb, waves))
}

fn snapshot_waves(cx: &Cx, gdb: &mut Debugger, name: &str, waves: &[ThreadId]) -> Result<()> {
    let mut dialogue = String::new();
    for &wave in waves {
        gdb.select_thread(wave)?;
        dialogue += &inferior_and_frame(gdb, wave.inferior())?;
    }
    cx.given(Need::DeviceVariables).snapshot(name, &dialogue);
    Ok(())
}

/// Resumes the waves that are left all at once, and follows the parent to its end.
fn release_last(cx: &Cx, gdb: &mut Debugger, waves: &[ThreadId]) -> Result<()> {
    for &wave in waves {
        gdb.select_thread(wave)?;
        gdb.in_background("continue")?;
    }
    // The parent may learn of the last exit before the debugger reports it.
    let mut exited = Vec::new();
    let mut stop_lines = Vec::new();
    for stop in gdb.wait_for_stops(waves.len() + 1)? {
        if stop.reason == EXITED {
            exited.push(stop.inferior.required("the inferior that exited")?);
        } else {
            stop_lines.push(stop.line.required("the line of a stop")?);
        }
    }
    exited.sort();
    cx.check_eq("each child exits normally", exited, inferiors_of(waves));
    let last_line = gdb.line_of("all have ended")?;
    cx.check_eq("the parent sees them end", stop_lines, [last_line]);
    gdb.select_inferior(1)?;
    gdb.continue_to_exit()
}

fn inferiors_of(waves: &[ThreadId]) -> Vec<u32> {
    waves.iter().map(ThreadId::inferior).collect()
}
