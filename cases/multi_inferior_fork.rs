//! A program that forks is run twice, and the debugger follows the child each time. The two
//! children must not share their breakpoints or their GPU state.

use gdbcases::{
    Breakpoint, Case, Cx, Debugger, Location, Need, Result, ThreadId, gpu_marker, marker,
};

use super::common::inferior_and_frame;

pub const CASE: Case = Case::new("multi-inferior-fork", run)
    .summary("A forking program is run twice, and both children are followed to their ends")
    .needs(&[Need::MultiInferior]);

fn run(cx: &Cx) -> Result<()> {
    cx.variant("on the host", || {
        run_twice(cx, marker("before the runtime"), "run_child")
    });
    cx.variant("in the kernel", || {
        cx.require(Need::SharedDevice)?;
        run_twice(cx, gpu_marker("in the kernel"), "child_kernel")
    });
    Ok(())
}

fn run_twice(cx: &Cx, place: Location, function: &str) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.quietly("set follow-fork-mode child")?;
    let point = gdb.break_at(place)?;
    let first = run_to_child(cx, &mut gdb, point, function, 2)?;
    let second = run_to_child(cx, &mut gdb, point, function, 3)?;

    // The breakpoint stays in, so each child must step over its own copy.
    let dialogue = let_child_end(cx, &mut gdb, second)? + &let_child_end(cx, &mut gdb, first)?;
    cx.given(Need::DeviceVariables)
        .snapshot(function, &dialogue);
    Ok(())
}

/// Runs the parent again, and returns the thread that stops in its child.
fn run_to_child(
    cx: &Cx,
    gdb: &mut Debugger,
    point: Breakpoint,
    function: &str,
    child: u32,
) -> Result<ThreadId> {
    gdb.select_inferior(1)?;
    let stop = gdb.resume("run")?;
    cx.check_hit(format!("inferior {child} stops"), &stop, point, function);
    let thread = gdb.focus()?.thread;
    cx.check_eq(
        format!("inferior {child} is selected"),
        thread.inferior(),
        child,
    );
    Ok(thread)
}

/// Returns where the child stood, for a snapshot.
fn let_child_end(cx: &Cx, gdb: &mut Debugger, thread: ThreadId) -> Result<String> {
    let child = thread.inferior();
    gdb.select_thread(thread)?;
    let dialogue = inferior_and_frame(gdb, child)?;
    let end = gdb.resume("continue")?;
    cx.check_exit_of(format!("inferior {child} exits normally"), &end, child);
    Ok(dialogue)
}
