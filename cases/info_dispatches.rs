//! `info dispatches` and `dispatch find`, with two kernels alive.

use gdbcases::{Case, Cx, Debugger, Dispatch, Error, Need, Result};

pub const CASE: Case = Case::new("info-dispatches", run)
    .summary("info dispatches, info queues and dispatch find, with two live kernels");

fn run(cx: &Cx) -> Result<()> {
    cx.variant("one kernel", || {
        let mut gdb = cx.debug()?;
        gdb.run_to("main")?;
        cx.check_eq("there is none before a launch", gdb.dispatches()?, []);
        gdb.run_to("cube_kernel")?;
        let starred: Vec<_> = gdb
            .dispatches()?
            .iter()
            .filter(|dispatch| dispatch.current)
            .map(shape)
            .collect();
        cx.check_eq(
            "the stopped kernel is starred",
            starred,
            [("cube_kernel".into(), [4, 3, 2], [4, 3, 2])],
        );
        Ok(())
    });
    cx.variant("two kernels", || {
        cx.require(Need::NonStop)?;
        two_kernels(
            cx,
            &mut cx.launch(&cx.executable()?).non_stop(true).debug()?,
        )
    });
    Ok(())
}

fn shape(dispatch: &Dispatch) -> (String, [u32; 3], [u32; 3]) {
    (
        dispatch.kernel.split('(').next().unwrap_or("").into(),
        dispatch.grid,
        dispatch.workgroup,
    )
}

fn two_kernels(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to("main")?;
    gdb.check_reply(
        "the table says when it is empty",
        "info dispatches",
        "No dispatches are currently active.",
    )?;
    gdb.break_at("flat_kernel")?;
    gdb.break_at("cube_kernel")?;
    gdb.in_background("continue -a")?;
    let stops = gdb.wait_for_stops(2)?;
    let flat = stops
        .iter()
        .find(|stop| stop.function() == "flat_kernel")
        .and_then(|stop| stop.thread);
    let wave = gdb
        .select_thread(
            flat.ok_or_else(|| Error::unexpected("a stop in flat_kernel", format!("{stops:?}")))?,
        )?
        .lane
        .map(|lane| lane.wave);

    let mut dispatches = gdb.dispatches()?;
    dispatches.sort_by_key(shape);
    let expected = [
        ("cube_kernel".into(), [4, 3, 2], [4, 3, 2]),
        ("flat_kernel".into(), [7, 1, 1], [7, 1, 1]),
    ];
    cx.check_eq(
        "both are listed, with their sizes",
        dispatches.iter().map(shape).collect::<Vec<_>>(),
        expected,
    );
    let starred: Vec<_> = dispatches
        .iter()
        .filter(|dispatch| dispatch.current)
        .map(|dispatch| Some(dispatch.id))
        .collect();
    cx.check_eq(
        "the selected wave's is starred",
        &starred[..],
        &[wave.and_then(|wave| wave.dispatch)][..],
    );
    for column in [
        "Address Spaces",
        "Kernel Descriptor",
        "Kernel Args",
        "Completion Signal",
    ] {
        cx.check(
            format!("-full fills {column}"),
            dispatches.iter().all(|dispatch| {
                dispatch
                    .cells
                    .get(column)
                    .is_some_and(|cell| !cell.is_empty())
            }),
        );
    }
    let queues: Vec<_> = gdb
        .queues()?
        .iter()
        .filter(|queue| queue.current)
        .map(|queue| Some(queue.id))
        .collect();
    cx.check_eq(
        "the selected wave's queue is starred",
        queues,
        [wave.and_then(|wave| wave.queue)],
    );

    gdb.check("the short table has both", "info dispatches", r"\A +Id +Target Id +Grid .*Workgroup +Fence +Kernel Function *\n.*_kernel.*\n.*_kernel.*\n\z")?;
    let id = starred.first().copied().flatten().unwrap_or(0);
    gdb.check(
        "an id narrows the table",
        &format!("info dispatches {id}"),
        &format!(r"\A.*\n\* {id} +AMDGPU Dispatch .*flat_kernel.*\n\z"),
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
    gdb.continue_to_exit()
}
