//! The known-good program: alone, under the debugger, with a planted error, and hanging.

use gdbcases::LaneFilter::Active;
use gdbcases::{Case, Cx, Exit, Result, StopReason, marker};

pub const CASE: Case = Case::new("simple-check", run)
    .summary("A kernel writes squares; its verifier and its watchdog are shown to work");

const ITEMS: u32 = 64;

fn run(cx: &Cx) -> Result<()> {
    cx.variant("alone", || {
        let mut program = cx.launch(&cx.executable()?).spawn()?;
        cx.check_eq("it succeeds", program.wait()?, Exit::Code(0));
        cx.check_eq(
            "it finds nothing wrong",
            program.output()?,
            "0 of 64 are wrong\n",
        );
        Ok(())
    });
    for wave in 0..ITEMS / cx.wave_size() {
        cx.variant(format!("wave {wave}"), || each_lane(cx, wave));
    }
    cx.variant("corrupted", || corrupted(cx));
    cx.variant("hanging alone", || {
        let mut program = cx.launch(&cx.executable()?).arg("hang").spawn()?;
        cx.check_eq("the watchdog ends it", program.wait()?, Exit::Code(2));
        check_dump(cx, &program.output()?);
        Ok(())
    });
    cx.variant("hanging", || hanging(cx));
    Ok(())
}

fn each_lane(cx: &Cx, wave: u32) -> Result<()> {
    let (mut gdb, size) = (cx.debug()?, cx.wave_size());
    gdb.run_to_wave(marker("about to write"), [0, 0, 0], wave)?;
    let expected: Vec<(u32, i128)> = (0..size)
        .map(|lane| (lane, (wave * size + lane).into()))
        .collect();
    cx.check_eq(
        "each lane has its own i",
        gdb.ints_on_lanes(Active, "i")?,
        expected,
    );
    cx.check_eq(
        "its element is not written yet",
        gdb.print_int("squares[i + 1]")?,
        0,
    );
    gdb.continue_to_exit()
}

fn corrupted(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("about to verify"))?;
    let squares: Vec<i128> = (0..ITEMS.into()).map(|i| i * i).collect();
    cx.check_eq(
        "the buffer holds the squares",
        gdb.print("*squares@64")?.ints()?,
        squares,
    );
    cx.snapshot("squares", &gdb.last_transcript());
    gdb.print("squares[37] = -1")?;
    cx.check_eq(
        "it fails",
        gdb.resume("continue")?.reason,
        StopReason::Exited(Exit::Code(1)),
    );
    cx.check_match(
        "it reports that element alone",
        &gdb.program_output()?,
        r"^element 37 is -1, not 1369\n1 of 64 are wrong\n\z",
    );
    Ok(())
}

fn hanging(cx: &Cx) -> Result<()> {
    let (mut gdb, size) = (
        cx.launch(&cx.executable()?).arg("hang").debug()?,
        cx.wave_size(),
    );
    gdb.run_to("on_watchdog")?;
    let mut stuck = Vec::new();
    for thread in gdb.waves()? {
        gdb.select_thread(thread.id)?;
        if gdb
            .backtrace()?
            .iter()
            .any(|frame| frame.function == "get_stuck")
        {
            stuck.push(thread.wave.and_then(|wave| wave.index));
        }
    }
    cx.check_eq(
        "the last wave is the stuck one",
        stuck,
        [Some((ITEMS - 1) / size)],
    );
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
        r"^kernel stack:\n(?:\[<|\(only root|\z)",
    );
}
