//! A cooperative kernel is debugged across a barrier that spans its whole grid.
//!
//! As a control, it forges a letter, and the program must find exactly that one wrong.

use gdbcases::{Case, Cx, Debugger, Need, Required, Result, gpu_marker, marker};

use super::common::built_in_variables;

pub const CASE: Case = Case::new("coop-group-grid-sync", run)
    .summary("Waves and lanes of a cooperative kernel, past a grid-wide barrier")
    .needs(&[Need::CooperativeLaunch]);

const GROUP_SIZE: u32 = 64;
/// In the second work-group.
const CHOSEN: &str = "item == 104";

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("asked"))?;
    let can_launch = gdb.print_int("properties.cooperativeLaunch")? != 0;
    cx.require_that(can_launch, "the GPU has no cooperative launch")?;

    if !cx.supports(Need::DeviceVariables, "the letters") {
        return pass_the_barrier(cx, &mut gdb);
    }
    let stop = gdb.run_to_if(gpu_marker("past the barrier"), CHOSEN)?;
    cx.check_stop("a wave gets past the barrier", &stop, "swap_letters");
    gdb.check_ints("all have posted", "*posted@128", 1000..1128)?;
    gdb.check_int("it has the other group's letter", "letter", 1040)?;
    let dialogue = gdb.dialogue(|gdb| {
        gdb.check_backtrace("the kernel is the only frame", &["swap_letters"])?;
        gdb.transcript(&["print letter"])
    })?;
    cx.snapshot("past the barrier", &dialogue);

    cx.check_that("the dispatch is listed", gdb.dispatches()?, |rows| {
        rows.iter()
            .any(|row| row.kernel.starts_with("swap_letters"))
    });
    check_lanes(cx, &mut gdb)?;
    check_waves(cx, &mut gdb)?;
    gdb.continue_to_exit()?;

    cx.prefixed("a forged letter", || forge_a_letter(cx, &mut gdb))
}

/// What a debugger without lanes can show. The program itself checks every letter.
fn pass_the_barrier(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let stop = gdb.run_to(gpu_marker("past the barrier"))?;
    cx.check_stop("a wave gets past the barrier", &stop, "swap_letters");
    let waves = 2 * GROUP_SIZE / cx.wave_size();
    cx.check_eq("every wave is alive", gdb.waves()?.len(), waves as usize);
    gdb.continue_to_exit()
}

fn check_lanes(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let first_item = 104 - 104 % cx.wave_size();
    for lane in [0, 1] {
        gdb.select_lane(lane)?;
        let item = first_item + lane;
        gdb.check_int(format!("lane {lane} has its item"), "item", item)?;
        gdb.given(built_in_variables(cx)).check_int(
            format!("lane {lane} has its threadIdx.x"),
            "threadIdx.x",
            item % 64,
        )?;
    }
    Ok(())
}

fn check_waves(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let waves = gdb.waves()?;
    let expected = 2 * GROUP_SIZE / cx.wave_size();
    cx.check_eq("every wave is alive", waves.len(), expected as usize);
    for wave in waves {
        let [group, ..] = wave.group().required("a work-group")?;
        let index = wave.index().required("an index")?;
        let name = format!("wave {index} of group {group}");
        gdb.select_thread(wave.id)?;
        // It may still be inside a barrier. That is inlined into the kernel, so `select-frame
        // function` would choose the barrier's frame.
        let kernel = gdb.backtrace()?.len() - 1;
        gdb.select_frame(kernel as u32)?;
        let own_wave = format!("item / {}", cx.wave_size());
        let place = group * GROUP_SIZE / cx.wave_size() + index;
        gdb.check_int(format!("{name} has its items"), &own_wave, place)?;
        gdb.given(built_in_variables(cx)).check_int(
            format!("{name} has its blockIdx.x"),
            "blockIdx.x",
            group,
        )?;
    }
    Ok(())
}

fn forge_a_letter(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to_if(gpu_marker("past the barrier"), CHOSEN)?;
    gdb.select_lane(104 % cx.wave_size())?;
    gdb.quietly("set var letter = 7")?;
    cx.check_exit("the program fails", &gdb.resume("continue")?, 1);
    gdb.check_output("it finds that one", "^wrong letters: 1$")
}
