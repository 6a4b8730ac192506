//! The known-good program: alone, under the debugger, with a planted error, and hanging.
//!
//! ROCgdb has no test of this name.

use gdbcases::LaneFilter::Active;
use gdbcases::{Case, Cx, Exit, Need, Required, Result, gpu_marker, marker};

pub const CASE: Case = Case::new("simple-check", run)
    .summary("A kernel writes squares; its verifier and its watchdog are shown to work")
    .independent_variants(5);

const ITEMS: u32 = 64;

fn run(cx: &Cx) -> Result<()> {
    // Asked before any GPU is leased, so that the list does not depend on which one is free.
    let waves = ITEMS / cx.wave_size();
    cx.variant("alone", || alone(cx));
    for wave in 0..waves {
        cx.variant(format!("wave {wave}"), || each_lane(cx, wave));
    }
    cx.variant("corrupted", || corrupted(cx));
    cx.variant("hanging alone", || hanging_alone(cx));
    cx.variant("hanging", || hanging(cx));
    Ok(())
}

fn alone(cx: &Cx) -> Result<()> {
    let mut program = cx.launch_own()?.spawn()?;
    cx.check_eq("it succeeds", program.wait()?, Exit::Code(0));
    // A runtime may print lines of its own.
    let output = program.output()?;
    cx.check_match("it finds nothing wrong", &output, "^0 of 64 are wrong$");
    Ok(())
}

fn each_lane(cx: &Cx, wave: u32) -> Result<()> {
    cx.require(Need::DeviceVariables)?;
    let mut gdb = cx.debug()?;
    let size = cx.wave_size();
    cx.require_that(wave * size < ITEMS, "this GPU needs fewer waves")?;
    let in_this_wave = format!("i / {size} == {wave}");
    gdb.run_to_if(gpu_marker("about to write"), &in_this_wave)?;

    gdb.check_on_lanes("each lane has its own i", Active, "i", 0..size, |lane| {
        wave * size + lane
    })?;
    // The square of 0 could not be told from an element that is not written.
    gdb.check_int("its element is not written yet", "squares[i + 1]", 0)?;
    gdb.continue_to_exit()
}

fn corrupted(cx: &Cx) -> Result<()> {
    cx.require(Need::Unoptimized)?;
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("about to verify"))?;
    let squares = (0..ITEMS).map(|i| i * i);
    gdb.check_ints("the buffer holds the squares", "*squares@64", squares)?;
    cx.snapshot("squares", &gdb.last_transcript());

    gdb.print("squares[37] = -1")?;
    cx.check_exit("it fails", &gdb.resume("continue")?, 1);
    gdb.check_output(
        "it reports that element alone",
        r"^element 37 is -1, not 1369\n1 of 64 are wrong$",
    )
}

fn hanging_alone(cx: &Cx) -> Result<()> {
    let mut program = cx.launch_own()?.arg("hang").spawn()?;
    cx.check_eq("the watchdog ends it", program.wait()?, Exit::Code(2));
    check_dump(cx, &program.output()?);
    Ok(())
}

fn hanging(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_own()?.arg("hang").debug()?;
    gdb.run_to("on_watchdog")?;
    let mut stuck = Vec::new();
    for thread in gdb.waves()? {
        gdb.select_thread(thread.id)?;
        if gdb.function_names()?.contains(&"get_stuck".to_string()) {
            stuck.push(thread.index().required("a wave's index")?);
        }
    }
    let last_wave = (ITEMS - 1) / cx.wave_size();
    cx.check_eq("the last wave is the stuck one", stuck, [last_wave]);

    gdb.run_to(marker("all is dumped"))?;
    check_dump(cx, &gdb.program_output()?);
    Ok(())
}

fn check_dump(cx: &Cx, output: &str) {
    cx.check_match(
        "the dump has a backtrace",
        output,
        r"^backtrace:\n.*simple-check.*\[0x[0-9a-f]+\]$",
    );
    cx.check_match(
        "the dump has the maps",
        output,
        r"^maps:\n(?:.*\n)*[0-9a-f]+-[0-9a-f]+ r-xp .*simple-check$",
    );
    cx.check_match(
        "the dump has the kernel stack, or says why not",
        output,
        r"^kernel stack:\n(\[<|\(only root may read it|\(it is empty\))",
    );
}
