//! `info dispatches` and `dispatch find`, with two kernels alive.
//!
//! The table has no snapshot, since its columns differ between releases.

use gdbcases::{
    Case, Cx, Debugger, Dim3, Dispatch, Error, Need, Required, Result, Table, gpu_function,
};
use regex::Regex;

pub const CASE: Case = Case::new("info-dispatches", run)
    .summary("info dispatches, info queues and dispatch find, with two live kernels")
    .needs(&[Need::DeviceTables]);

/// The columns of a dispatch that the program decides.
#[derive(Debug, PartialEq)]
struct Shape<'a> {
    kernel: &'a str,
    grid: Dim3,
    workgroup: Dim3,
}

const CUBE: Shape = Shape {
    kernel: "cube_kernel",
    grid: [4, 3, 2],
    workgroup: [4, 3, 2],
};
const FLAT: Shape = Shape {
    kernel: "flat_kernel",
    grid: [7, 1, 1],
    workgroup: [7, 1, 1],
};

fn run(cx: &Cx) -> Result<()> {
    cx.variant("one kernel", || one_kernel(cx));
    cx.variant("two kernels", || two_kernels(cx));
    Ok(())
}

fn one_kernel(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    cx.check_eq("there is none before a launch", gdb.dispatches()?, []);
    gdb.run_to(gpu_function("cube_kernel"))?;
    let mut starred = gdb.dispatches()?;
    starred.retain(|dispatch| dispatch.current);
    cx.check_eq("the stopped kernel is starred", shapes(&starred), [CUBE]);
    Ok(())
}

fn two_kernels(cx: &Cx) -> Result<()> {
    cx.require(Need::NonStop)?;
    let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
    gdb.run_to("main")?;
    gdb.check_reply(
        "the table says when it is empty",
        "info dispatches",
        "No dispatches are currently active.",
    )?;
    gdb.break_at(gpu_function("flat_kernel"))?;
    gdb.break_at(gpu_function("cube_kernel"))?;
    gdb.in_background("continue -a")?;
    for stop in gdb.wait_for_stops(2)? {
        if stop.function() == "flat_kernel" {
            gdb.select_thread(stop.named_thread()?)?;
        }
    }
    let wave = gdb.selected_wave()?;
    let own_dispatch = wave.dispatch.required("the wave's dispatch")?;
    let own_queue = wave.queue.required("the wave's queue")?;

    let dispatches = gdb.dispatches()?;
    cx.check_eq(
        "both are listed, with their sizes",
        shapes(&dispatches),
        [CUBE, FLAT],
    );
    cx.check_eq(
        "the selected wave's is starred",
        dispatches.starred(),
        [own_dispatch],
    );
    check_column(
        cx,
        &dispatches,
        "Address Spaces",
        r"^Shared\(\d+\), Private\(\d+\)$",
    )?;
    check_column(cx, &dispatches, "Kernel Descriptor", "^0x[0-9a-f]+$")?;
    check_column(cx, &dispatches, "Kernel Args", "^0x[0-9a-f]+$")?;
    check_column(
        cx,
        &dispatches,
        "Completion Signal",
        r"^(0x[0-9a-f]+|\(nil\))$",
    )?;
    cx.check_eq(
        "the selected wave's queue is starred",
        gdb.queues()?.starred(),
        [own_queue],
    );
    narrowing(&mut gdb, own_dispatch)?;
    gdb.continue_to_exit()
}

/// Checks that each row of `info dispatches -full` matches `pattern` in this column.
#[track_caller]
fn check_column(cx: &Cx, dispatches: &[Dispatch], column: &str, pattern: &str) -> Result<()> {
    let form = Regex::new(pattern).map_err(Error::other)?;
    cx.check_each(format!("-full fills {column}"), dispatches, |row| {
        row.cells
            .get(column)
            .is_some_and(|cell| form.is_match(cell))
    });
    Ok(())
}

fn narrowing(gdb: &mut Debugger, flat: u32) -> Result<()> {
    gdb.check(
        "the short table has both",
        "info dispatches",
        r"(?i)\A +Id +Target Id +Grid .*Workgroup +Fence +Kernel Function *\n(.*_kernel.*\n){2}\z",
    )?;
    gdb.check(
        "an id narrows the table",
        &format!("info dispatches {flat}"),
        &format!(r"\A.*\n\* {flat} +AMDGPU Dispatch .*flat_kernel.*\n\z"),
    )?;
    gdb.check_reply(
        "an unknown id finds nothing",
        "info dispatches 999",
        "No active dispatches match '999'.",
    )?;
    gdb.check(
        "dispatch find finds a kernel",
        "dispatch find cube_",
        r"\A.*has Kernel Function.*cube_kernel.*\n\z",
    )?;
    gdb.check(
        "dispatch find says when it finds none",
        "dispatch find round_kernel",
        r"\ANo dispatches match",
    )?;
    gdb.snapshot(
        "dispatch find",
        [
            "dispatch find flat_",
            "dispatch find cube_",
            "dispatch find round_",
        ],
    )
}

/// Sorted, since either kernel may start first.
fn shapes(dispatches: &[Dispatch]) -> Vec<Shape<'_>> {
    let mut shapes = Vec::from_iter(dispatches.iter().map(|row| Shape {
        // Without its parameters.
        kernel: row.kernel.split('(').next().unwrap_or_default(),
        grid: row.grid,
        workgroup: row.workgroup,
    }));
    shapes.sort_by_key(|shape| shape.kernel);
    shapes
}
