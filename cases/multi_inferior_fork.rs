//! A program that forks is run twice, and the debugger follows the child each time. The two
//! children must not share their breakpoints or their GPU state.

use gdbcases::{Case, Cx, Location, Need, Result, gpu_marker, marker};

use super::common::inferior_and_frame;

pub const CASE: Case = Case::new("multi-inferior-fork", run)
    .summary("A forking program is run twice, and both children are followed to their ends")
    .needs(&[Need::MultiInferior, Need::Unoptimized]);

const CHILD_INFERIORS: [u32; 2] = [2, 3];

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
    let point = gdb.break_at(place)?.number;
    let mut stopped = Vec::new();
    for child in CHILD_INFERIORS {
        gdb.select_inferior(1)?;
        let stop = gdb.resume("run")?;
        cx.check_hit(format!("inferior {child} stops"), &stop, point, function);
        let thread = gdb.focus()?.thread;
        cx.check_eq(
            format!("inferior {child} is selected"),
            thread.inferior(),
            child,
        );
        stopped.push(thread);
    }

    // The breakpoint stays in, so each child must step over its own copy.
    let mut dialogue = String::new();
    for thread in stopped.into_iter().rev() {
        gdb.select_thread(thread)?;
        let child = thread.inferior();
        dialogue += &inferior_and_frame(&mut gdb, child)?;
        let end = gdb.resume("continue")?;
        cx.check_exit_of(format!("inferior {child} exits normally"), &end, child);
    }
    cx.given(Need::Lanes).snapshot(function, &dialogue);
    Ok(())
}
