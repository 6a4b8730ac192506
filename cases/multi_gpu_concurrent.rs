//! In non-stop mode, one process has a live kernel on every GPU.
//!
//! `sim`'s devices share one address space, so there a read from the wrong GPU would go unnoticed.

use gdbcases::{
    Case, Cx, Debugger, Need, Required, Result, Rows, StopReason, Table, Thread, ThreadId,
    gpu_marker, marker,
};

use super::common::{distinct, threads_of};
use super::multi_gpu::{EVERY_GPU, agents_of_devices, first_value};

pub const CASE: Case = Case::new("multi-gpu-concurrent", run)
    .summary("A kernel on every GPU: all hit, one moves while the others stay, and interrupt -a stops all")
    .gpus(EVERY_GPU)
    .needs(&[Need::NonStop]);

const WAVES_ON_EACH: usize = 4;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx
        .launch_own()?
        .non_stop(true)
        .deferred_loading(false)
        .debug()?;
    cx.require_that(cx.gpu_count() > 1, "needs several GPUs")?;
    let in_kernel = gdb.break_at(gpu_marker("the first write"))?.number;
    gdb.break_at(marker("all have begun"))?;
    gdb.in_background("run")?;
    // One wave of each GPU stops, and so does the host.
    let stops = gdb.wait_for_stops(cx.gpu_count() + 1)?;
    let hits = stops.such_that(|stop| stop.reason == StopReason::Breakpoint(in_kernel));
    cx.check_eq("there is a hit for each GPU", hits.len(), cx.gpu_count());

    let leaders = stopped_wave_of_each_device(cx, &mut gdb)?;
    for (device, &leader) in leaders.iter().enumerate() {
        gdb.select_thread(leader)?;
        let name = format!("the wave of device {device} reads its memory");
        gdb.given(Need::DeviceVariables)
            .check_int(name, "*value", first_value(device))?;
    }
    move_one(cx, &mut gdb, &leaders)?;
    interrupt_all(cx, &mut gdb)?;

    gdb.delete_breakpoints()?;
    gdb.select_main_thread()?;
    gdb.print("*'multi-gpu-concurrent.cpp'::all_may_end = 1")?;
    gdb.continue_to_exit()
}

/// Only the first wave of each kernel passes the breakpoint.
fn stopped_wave_of_each_device(cx: &Cx, gdb: &mut Debugger) -> Result<Vec<ThreadId>> {
    let waves = gdb.waves()?;
    let agents = agents_in_order(cx, gdb, &waves)?;
    let mut leaders = Vec::new();
    for (device, agent) in agents.into_iter().enumerate() {
        let own = waves.such_that(|wave| wave.agent() == Some(agent));
        cx.check_eq(
            format!("device {device} has four waves"),
            own.len(),
            WAVES_ON_EACH,
        );
        let mut stopped = own.such_that(|wave| !wave.is_running());
        cx.check_eq(
            format!("one wave of device {device} is stopped"),
            stopped.len(),
            1,
        );
        leaders.push(stopped.pop().required("a stopped wave")?.id);
    }
    Ok(leaders)
}

/// With no table of agents the GPUs are told apart, but not matched with the devices.
fn agents_in_order(cx: &Cx, gdb: &mut Debugger, waves: &[Thread]) -> Result<Vec<u32>> {
    if cx.has(Need::DeviceTables) {
        let agents = agents_of_devices(cx, gdb)?;
        let are_matched = agents.is_some();
        cx.require_that(are_matched, "several devices share a place on the PCI bus")?;
        return agents.required("the agent of each device");
    }
    let mut agents = Vec::new();
    for wave in waves {
        agents.push(wave.agent().required("the wave's agent")?);
    }
    let agents = distinct(agents);
    cx.check_eq("each GPU has waves", agents.len(), cx.gpu_count());
    Ok(agents)
}

fn move_one(cx: &Cx, gdb: &mut Debugger, leaders: &[ThreadId]) -> Result<()> {
    let before = pcs_of(gdb, leaders)?;
    gdb.select_thread(leaders[0])?;
    let stop = gdb.run_to(gpu_marker("the second write"))?;
    cx.check_eq(
        "the resumed wave stops again",
        stop.thread,
        Some(leaders[0]),
    );
    let after = pcs_of(gdb, leaders)?;
    cx.check("its pc has moved", after[0] != before[0]);
    cx.check_eq("the other GPUs stay", &after[1..], &before[1..]);

    gdb.select_thread(leaders[0])?;
    let ahead = gdb.transcript(&["frame"])?;
    gdb.select_thread(leaders[1])?;
    let dialogue = ahead + &gdb.transcript(&["frame"])?;
    cx.given(Need::DeviceVariables)
        .snapshot("one GPU ahead", &dialogue);
    Ok(())
}

fn pcs_of(gdb: &mut Debugger, waves: &[ThreadId]) -> Result<Vec<i128>> {
    let mut pcs = Vec::new();
    for &wave in waves {
        gdb.select_thread(wave)?;
        pcs.push(gdb.print_int("/x $pc")?);
    }
    Ok(pcs)
}

fn interrupt_all(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let running = gdb.threads()?.such_that(Thread::is_running);
    gdb.command("interrupt -a")?;
    let stops = gdb.wait_for_stops(running.len())?;
    cx.check_each("each stop is an interrupt", &stops, |stop| {
        stop.reason == StopReason::Stopped
    });
    cx.check_unordered(
        "interrupt -a stops each running thread",
        threads_of(&stops)?,
        running.ids(),
    );

    let waves = gdb.waves()?;
    cx.check_eq(
        "every wave is listed",
        waves.len(),
        WAVES_ON_EACH * cx.gpu_count(),
    );
    cx.check_each("none of them runs", &waves, |wave| !wave.is_running());
    Ok(())
}
