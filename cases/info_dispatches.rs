//! `info dispatches` and `dispatch find`, with two kernels alive.
//!
//! The table has no snapshot, since its columns differ between releases.

use gdbcases::{
    Case, Cx, Debugger, Dim3, Dispatch, Need, Required, Result, Rows, Table, gpu_function,
};

pub const CASE: Case = Case::new("info-dispatches", run)
    .summary("info dispatches, info queues and dispatch find, with two live kernels")
    .needs(&[Need::DeviceTables]);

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
    let starred = gdb.dispatches()?.such_that(|dispatch| dispatch.current);
    cx.check_eq(
        "the stopped kernel is starred",
        starred.column(Dispatch::kernel_name),
        ["cube_kernel"],
    );
    check_sizes(cx, &starred, "cube_kernel", [4, 3, 2])
}

fn two_kernels(cx: &Cx) -> Result<()> {
    cx.require(Need::NonStop)?;
    let mut gdb = cx.debug_non_stop()?;
    gdb.run_to("main")?;
    gdb.check_reply(
        "the table says when it is empty",
        "info dispatches",
        "No dispatches are currently active.",
    )?;
    gdb.break_at(gpu_function("flat_kernel"))?;
    gdb.break_at(gpu_function("cube_kernel"))?;
    gdb.in_background("continue -a")?;
    let stops = gdb.wait_for_stops(2)?;
    let flat = stops
        .such_that(|stop| stop.function() == "flat_kernel")
        .only("a stop in flat_kernel")?;
    gdb.select_thread(flat.named_thread()?)?;
    let wave = gdb.selected_wave()?;
    let own_dispatch = wave.dispatch.required("the wave's dispatch")?;
    let own_queue = wave.queue.required("the wave's queue")?;

    let dispatches = gdb.dispatches()?;
    cx.check_unordered(
        "both are listed",
        dispatches.column(Dispatch::kernel_name),
        ["cube_kernel", "flat_kernel"],
    );
    check_sizes(cx, &dispatches, "cube_kernel", [4, 3, 2])?;
    check_sizes(cx, &dispatches, "flat_kernel", [7, 1, 1])?;
    cx.check_eq(
        "the selected wave's is starred",
        dispatches.starred(),
        [own_dispatch],
    );
    check_column(
        cx,
        &dispatches,
        "Address Spaces",
        r"Shared\(\d+\), Private\(\d+\)",
    );
    check_column(cx, &dispatches, "Kernel Descriptor", "0x[0-9a-f]+");
    check_column(cx, &dispatches, "Kernel Args", "0x[0-9a-f]+");
    check_column(cx, &dispatches, "Completion Signal", r"0x[0-9a-f]+|\(nil\)");
    cx.check_eq(
        "the selected wave's queue is starred",
        gdb.queues()?.starred(),
        [own_queue],
    );
    narrowing(&mut gdb, own_dispatch)?;
    gdb.continue_to_exit()
}

/// Each kernel is one work-group, so its grid has the same size.
#[track_caller]
fn check_sizes(cx: &Cx, dispatches: &[Dispatch], kernel: &str, size: Dim3) -> Result<()> {
    let row = dispatches
        .such_that(|row| row.kernel_name() == kernel)
        .only(kernel)?;
    cx.check_eq(format!("the grid of {kernel}"), row.grid, size);
    cx.check_eq(format!("the work-group of {kernel}"), row.workgroup, size);
    Ok(())
}

/// Checks that each row of `info dispatches -full` matches `pattern` in this column.
#[track_caller]
fn check_column(cx: &Cx, dispatches: &[Dispatch], title: &str, pattern: &str) {
    for row in dispatches {
        let name = format!("-full fills {title} of {}", row.kernel_name());
        cx.check_match(name, row.cell(title), &format!("^({pattern})$"));
    }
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
