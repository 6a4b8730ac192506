//! Memory is copied from each GPU to the next in four ways, and read from a wave on both.
//!
//! Unlike ROCgdb's test, it needs every GPU to reach the others. `sim`'s devices
//! share one address space, so there a read from the wrong GPU would go unnoticed.

use gdbcases::{Case, Cx, Debugger, Error, Need, Result, ThreadId, marker};

use super::multi_gpu::{
    EVERY_GPU, check_device, device_after, first_value, live_waves, select_live_wave,
};

pub const CASE: Case = Case::new("multi-gpu-memcpy", run)
    .summary("Plain, queued, 2D and 3D copies between GPUs are read from both; a watchpoint outlives one")
    .gpus(EVERY_GPU)
    .needs(&[
        Need::PeerAccess,
        Need::DeviceWatchpoints]);

/// From a wave, gdb finds a host global only with its file's name.
const FILE: &str = "'multi-gpu-memcpy.cpp'";
const ZEROS: [i128; 4] = [0; 4];

/// One wave on each of the two devices of a copy.
type Waves = [ThreadId; 2];

fn run(cx: &Cx) -> Result<()> {
    let gdb = &mut cx.debug()?;
    for from in 0..cx.gpu_count() {
        cx.prefixed(format!("from device {from}"), || {
            gdb.run_to(marker("before the copies"))?;
            let waves = find_waves(cx, gdb, from)?;
            plain(gdb, waves, from)?;
            queued(cx, gdb, waves, from)?;
            pitched(gdb, waves, from)?;
            // Only the copies from the first device make a snapshot, whatever the number of GPUs.
            if from == 0 {
                at_the_end(cx, gdb, waves)?;
            }
            Ok(())
        })?;
    }
    gdb.continue_to_exit()
}

fn find_waves(cx: &Cx, gdb: &mut Debugger, from: usize) -> Result<Waves> {
    let waves = if cx.supports(Need::DeviceVariables, "each wave is on its device") {
        let on_source = select_live_wave(gdb, "ON_SOURCE")?;
        check_device(cx, gdb, "the source's wave", from)?;
        let on_destination = select_live_wave(gdb, "ON_DESTINATION")?;
        check_device(cx, gdb, "the destination's wave", device_after(cx, from))?;
        [on_source, on_destination]
    } else {
        match live_waves(gdb)?[..] {
            [first, second] => [first, second],
            _ => return Err(Error::unexpected("two waves", gdb.last_transcript())),
        }
    };
    gdb.select_thread(waves[0])?;
    let first_agent = gdb.selected_agent()?;
    gdb.select_thread(waves[1])?;
    cx.check(
        "the waves are on two GPUs",
        gdb.selected_agent()? != first_agent,
    );
    Ok(waves)
}

fn plain(gdb: &mut Debugger, waves: Waves, from: usize) -> Result<()> {
    check_row(gdb, waves, "the source", "source", source_row(from, 0))?;
    check_row(gdb, waves, "the destination before", "copied", ZEROS)?;
    gdb.run_to(marker("after the plain copy"))?;
    check_row(gdb, waves, "the plain copy", "copied", source_row(from, 0))
}

/// A wave on the copy's stream holds it back.
fn queued(cx: &Cx, gdb: &mut Debugger, waves: Waves, from: usize) -> Result<()> {
    gdb.run_to(marker("the copy is queued"))?;
    gdb.check(
        "the copy waits",
        "print state_of_copy",
        "= hipErrorNotReady$",
    )?;
    check_row(gdb, waves, "nothing has arrived", "copied_later", ZEROS)?;
    if cx.supports(Need::DeviceVariables, "the wave before the copy") {
        select_live_wave(gdb, "BEFORE_COPY")?;
        check_device(cx, gdb, "the wave before the copy", device_after(cx, from))?;
        gdb.select_main_thread()?;
    }

    let point = gdb.watch(&format!("-location *{FILE}::copied_later"))?;
    gdb.break_once(marker("after the queued copy"))?;
    let mut stop = gdb.resume("continue")?;
    let is_reported = stop.new_text().is_some();
    // With no DMA engine the runtime copies with a kernel of its own, whose write is a wave's.
    let is_by_kernel = stop.function().starts_with("__amd_rocclr_");
    cx.given(Need::AmdRuntime).check(
        "a DMA engine's write is not reported",
        !is_reported || is_by_kernel,
    );
    if is_reported {
        stop = gdb.resume("continue")?;
    }
    gdb.check_at("the host goes on", &stop, "after the queued copy")?;
    gdb.check("the copy is done", "print state_of_copy", "= hipSuccess$")?;
    let row = source_row(from, 0);
    check_row(gdb, waves, "the queued copy", "copied_later", row)?;

    let copied = first_value(from);
    let written = copied + 1000;
    let report = gdb.resume("continue")?.text;
    cx.check_match(
        "the watchpoint is hit",
        &report,
        &format!("watchpoint {point}: "),
    );
    cx.check_match(
        "a kernel's later write is seen",
        &report,
        &format!("^New value = {written}$"),
    );
    // The debugger's old value is from before the copy, unless it has looked since.
    cx.check_match(
        "the old value is one that was there",
        &report,
        &format!("^Old value = (0|{copied})$"),
    );
    gdb.delete_breakpoints()
}

fn pitched(gdb: &mut Debugger, waves: Waves, from: usize) -> Result<()> {
    gdb.run_to(marker("after the square"))?;
    let row = source_row(from, 2);
    check_row(gdb, waves, "the 2D copy", "row_of_square", row)?;
    gdb.run_to(marker("after the cube"))?;
    // Row 1 of slice 3, with four rows to a slice.
    let row = source_row(from, 3 * 4 + 1);
    check_row(gdb, waves, "the 3D copy", "row_of_cube", row)
}

fn at_the_end(cx: &Cx, gdb: &mut Debugger, waves: Waves) -> Result<()> {
    gdb.select_thread(waves[0])?;
    let dialogue = gdb.dialogue(|gdb| {
        gdb.check_ints("the plain copy has lasted", &row_at("copied"), 100..104)?;
        let later = [1100, 101, 102, 103];
        gdb.check_ints(
            "the kernel's write has lasted",
            &row_at("copied_later"),
            later,
        )?;
        gdb.check_ints("the 2D copy has lasted", &row_at("row_of_square"), 108..112)?;
        gdb.check_ints("the 3D copy has lasted", &row_at("row_of_cube"), 152..156)
    })?;
    cx.snapshot("read from the source", &dialogue);
    Ok(())
}

/// The words on the source's device count up, four to a row.
fn source_row(device: usize, row: i128) -> [i128; 4] {
    let first = first_value(device) + 4 * row;
    [first, first + 1, first + 2, first + 3]
}

/// `print *POINTER@4` on each of the two waves.
#[track_caller]
fn check_row(
    gdb: &mut Debugger,
    waves: Waves,
    name: &str,
    pointer: &str,
    expected: [i128; 4],
) -> Result<()> {
    gdb.select_thread(waves[0])?;
    gdb.check_ints(format!("{name}, from one GPU"), &row_at(pointer), expected)?;
    gdb.select_thread(waves[1])?;
    gdb.check_ints(
        format!("{name}, from the other"),
        &row_at(pointer),
        expected,
    )?;
    gdb.select_main_thread()?;
    Ok(())
}

/// The four words to which a global of the program points.
fn row_at(pointer: &str) -> String {
    format!("*{FILE}::{pointer}@4")
}
