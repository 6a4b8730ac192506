//! One debugger holds the waves of several processes at once.

use gdbcases::{
    Case, Cx, Debugger, Error, Need, Program, Required, Result, Rows, Table, ThreadId,
    gpu_function, marker,
};

use super::common::{EXITED, inferior_and_frame, threads_of};
use super::multi_gpu::EVERY_GPU;

pub const CASE: Case = Case::new("multi-inferior-gpu", on_every_gpu)
    .summary("Several inferiors are stopped in kernels at once")
    .gpus(EVERY_GPU)
    .needs(NEEDS);

pub const STRESS: Case = Case::new("multi-inferior-stress", stress)
    .summary("16 and 24 inferiors are stopped in kernels on one GPU, and end one by one")
    .programs(|| vec![Program::new("multi-inferior-gpu.cpp")])
    .needs(NEEDS);

const NEEDS: &[Need] = &[Need::MultiInferior, Need::NonStop, Need::SharedDevice];
const FIRST_CHILD_INFERIOR: u32 = 2;
const FEWEST_CHILDREN: usize = 3;

/// The children take the GPUs in turn, and there is at least one for each.
fn on_every_gpu(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug_non_stop()?;
    let waves = stop_children(cx, &mut gdb, cx.gpu_count().max(FEWEST_CHILDREN))?;
    snapshot_wave(cx, &mut gdb, "the first child", waves[0])?;
    snapshot_wave(cx, &mut gdb, "the second child", waves[1])?;
    snapshot_wave(cx, &mut gdb, "the third child", waves[2])?;
    release_last(cx, &mut gdb, &waves)
}

fn stress(cx: &Cx) -> Result<()> {
    cx.variant("children=16", || end_one_by_one(cx, 16));
    cx.variant("children=24", || end_one_by_one(cx, 24));
    Ok(())
}

fn end_one_by_one(cx: &Cx, children: usize) -> Result<()> {
    let mut gdb = cx.debug_non_stop()?;
    let mut waves = stop_children(cx, &mut gdb, children)?;
    let processes = gdb.command("info inferiors")?.matches(" process ").count();
    cx.check_eq(
        "the parent and each child are listed",
        processes,
        children + 1,
    );

    let last = waves.pop().required("a child")?;
    for wave in waves {
        let child = wave.inferior();
        gdb.select_thread(wave)?;
        gdb.in_background("continue")?;
        let end = gdb.wait_for_stop()?;
        cx.check_exit_of(
            format!("inferior {child} alone exits normally"),
            &end,
            child,
        );
    }
    cx.check_eq("one wave is left", gdb.waves()?.ids(), [last]);
    snapshot_wave(cx, &mut gdb, &format!("the last of {children}"), last)?;
    release_last(cx, &mut gdb, &[last])
}

/// Returns the wave of each child, in order.
fn stop_children(cx: &Cx, gdb: &mut Debugger, children: usize) -> Result<Vec<ThreadId>> {
    gdb.quietly(&format!("set args {children}"))?;
    gdb.quietly("set detach-on-fork off")?;
    gdb.run_to("main")?;
    gdb.break_at(gpu_function("sign"))?;
    gdb.break_at(marker("all have ended"))?;
    gdb.in_background("continue -a")?;

    let stops = gdb.wait_for_stops(children)?;
    let are_in_kernel = cx.check_each("each stop is in the kernel", &stops, |stop| {
        stop.function() == "sign"
    });
    if !are_in_kernel {
        return Err(Error::unexpected("a wave of each child", "another stop"));
    }
    let waves = threads_of(&stops)?;
    let every_child = FIRST_CHILD_INFERIOR..FIRST_CHILD_INFERIOR + children as u32;
    cx.check_list(
        "each child stops once",
        waves.column(ThreadId::inferior),
        every_child,
    );
    cx.check_unordered(
        "their waves are listed together",
        &gdb.waves()?.ids(),
        &waves,
    );

    if cx.supports(Need::DeviceGlobals, "each child has its own argument") {
        for &wave in &waves {
            let child = wave.inferior() - FIRST_CHILD_INFERIOR;
            gdb.select_thread(wave)?;
            gdb.check_int(
                format!("child {child} has its own argument"),
                "child",
                child,
            )?;
        }
    }
    Ok(waves)
}

fn snapshot_wave(cx: &Cx, gdb: &mut Debugger, name: &str, wave: ThreadId) -> Result<()> {
    gdb.select_thread(wave)?;
    let dialogue = inferior_and_frame(gdb, wave.inferior())?;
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
    let stops = gdb.wait_for_stops(waves.len() + 1)?;
    let parents = stops
        .such_that(|stop| stop.reason != EXITED)
        .only("a stop of the parent")?;
    gdb.check_at(
        "the parent sees its children end",
        &parents,
        "all have ended",
    )?;

    let exits = stops.such_that(|stop| stop.reason == EXITED);
    cx.check_unordered(
        "each child exits normally",
        exits.column(|exit| exit.inferior),
        waves.column(|wave| Some(wave.inferior())),
    );
    gdb.select_inferior(1)?;
    gdb.continue_to_exit()
}
