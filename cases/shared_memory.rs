//! Shared memory can be read and written at a stop, and each work-group has its own.

use gdbcases::{Case, Cx, Debugger, Executable, Need, Program, Result, gpu_marker, marker};

pub const CASE: Case = Case::new("shared-memory", run)
    .summary("Reads and writes one work-group's __shared__ array between two barriers")
    .programs(|| vec![Program::new("shared-memory-size.cpp"), program(ANY_SIZE)])
    .needs(&[Need::Python, Need::Unoptimized]);

/// For `rocgdb-tests build`. A run builds the program with all that its GPU has.
const ANY_SIZE: i128 = 32768;
const GROUP: [u32; 3] = [23, 0, 0];
/// What the kernel fills the array with, before it leaves its marks.
const FILLER: u32 = 0xaaaa_aaaa;

fn program(shared_size: i128) -> Program {
    Program::new("shared-memory.cpp").define("SHARED_SIZE", shared_size)
}

fn run(cx: &Cx) -> Result<()> {
    let size = shared_size(cx)?;
    let executable = cx.build(&program(size))?;

    cx.in_both_stop_modes(|non_stop| {
        cx.require(Need::DeviceVariables)?;
        let mut gdb = cx.launch(&executable).non_stop(non_stop).debug()?;
        stop_between_barriers(cx, &mut gdb)?;
        gdb.check_int("the array fills shared memory", "sizeof (words)", size)?;
        gdb.quietly(&format!("set $middle = {}", size / 8))?;
        gdb.quietly(&format!("set $last = {}", size / 4 - 1))?;
        read_marks(&mut gdb)?;
        change_marks(cx, &mut gdb)?;
        // The kernel asserts that these three words changed, and nothing else in any group.
        gdb.continue_to_exit()
    });
    cx.variant("without the writes", || without_the_writes(cx, &executable));
    Ok(())
}

fn shared_size(cx: &Cx) -> Result<i128> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("size is known"))?;
    gdb.print_int("shared_size")
}

fn stop_between_barriers(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to("main")?;
    let stop = gdb.run_to_wave(gpu_marker("between the barriers"), GROUP, 1)?;
    cx.check_stop("it stops in the kernel", &stop, "use_shared");
    cx.check_lanes("the whole wave stops", &stop, 0..cx.wave_size());

    let lane = gdb.selected_lane()?;
    let first_item = [cx.wave_size(), 0, 0];
    cx.check_eq("it is in the chosen group", lane.wave.group, Some(GROUP));
    cx.check_eq(
        "it is wave 1 of the group",
        lane.work_item,
        Some(first_item),
    );
    Ok(())
}

fn read_marks(gdb: &mut Debugger) -> Result<()> {
    gdb.check_int("read word 0", "/x words[0]", 0xdead_beef_u32)?;
    gdb.check_int("read word 1", "/x words[1]", 23)?;
    gdb.check_int("read word 2", "/x words[2]", 0)?;
    gdb.check_int("read word 3", "/x words[3]", 0)?;
    gdb.check_int("read word 4", "/x words[4]", FILLER)?;
    gdb.check_int("read word $middle", "/x words[$middle]", 0xbad_f00d)?;
    gdb.check_int("read word $last", "/x words[$last]", 0x123_abcd)?;
    gdb.snapshot(
        "marks",
        [
            "print/x words[0]@5",
            "print/x words[$middle]",
            "print/x words[$last]",
        ],
    )
}

fn change_marks(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let middle = 0xffff_ffff_u32;
    let last = 0xabcd_0123_u32;
    gdb.check_int(
        "write word $middle",
        "/x words[$middle] = 0xffffffff",
        middle,
    )?;
    gdb.check_int("write word $last", "/x words[$last] = 0xabcd0123", last)?;
    gdb.check_int("write word 0", "/x words[0] = 0x0", 0)?;

    let dialogue = gdb.dialogue(|gdb| {
        gdb.check_ints("the neighbours at the start stay", "/x words[0]@2", [0, 23])?;
        gdb.check_ints(
            "the neighbours at the middle stay",
            "/x words[$middle - 1]@3",
            [FILLER, middle, FILLER],
        )?;
        gdb.check_ints(
            "the neighbours at the end stay",
            "/x words[$last - 1]@2",
            [FILLER, last],
        )
    })?;
    cx.snapshot("changed", &dialogue);
    Ok(())
}

/// Shows that the kernel's own check can fail.
fn without_the_writes(cx: &Cx, executable: &Executable) -> Result<()> {
    let mut gdb = cx.launch(executable).debug()?;
    if cx.supports(Need::Lanes, "it stops between the barriers") {
        stop_between_barriers(cx, &mut gdb)?;
    } else {
        gdb.run_to("main")?;
    }
    let stop = gdb.resume("continue")?;
    cx.check_signal("the kernel's assert fires", &stop, "SIGABRT");
    cx.check_eq(
        "it fires in the group that expected the writes",
        gdb.selected_group()?,
        GROUP,
    );
    Ok(())
}
