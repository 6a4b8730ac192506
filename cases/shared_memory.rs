//! Shared memory can be read and written at a stop, and each work-group has its own.

use gdbcases::{Case, Cx, Debugger, Executable, Need, Program, Result, gpu_marker, marker};

pub const CASE: Case = Case::new("shared-memory", run)
    .summary("Reads and writes one work-group's __shared__ array between two barriers")
    .programs(|| vec![Program::new("shared-memory-size.cpp"), program(32768)])
    .needs(&[Need::Python, Need::Unoptimized]);

const GROUP: [u32; 3] = [23, 0, 0];
const FILLER: i128 = 0xaaaa_aaaa;

fn program(shared_size: i128) -> Program {
    Program::new("shared-memory.cpp").define("SHARED_SIZE", shared_size)
}

fn run(cx: &Cx) -> Result<()> {
    let size = shared_size(cx)?;
    let executable = cx.build(&program(size))?;

    cx.in_both_stop_modes(|non_stop| {
        cx.require(Need::Lanes)?;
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
    cx.check_eq(
        "the whole wave stops in the kernel",
        (stop.function(), stop.lanes.len()),
        ("use_shared", cx.wave_size() as usize),
    );
    let lane = gdb.selected_lane()?;
    cx.check_eq(
        "it is wave 1 of the group",
        (lane.wave.group, lane.work_item),
        (Some(GROUP), Some([cx.wave_size(), 0, 0])),
    );
    Ok(())
}

fn read_marks(gdb: &mut Debugger) -> Result<()> {
    for (word, value) in [
        ("0", 0xdead_beef_u32),
        ("1", 23),
        ("2", 0),
        ("3", 0),
        ("4", 0xaaaa_aaaa),
        ("$middle", 0xbad_f00d),
        ("$last", 0x123_abcd),
    ] {
        let read = format!("/x words[{word}]");
        gdb.check_int(format!("read word {word}"), &read, value)?;
    }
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
    for (word, value) in [
        ("$middle", 0xffff_ffff_u32),
        ("$last", 0xabcd_0123),
        ("0", 0),
    ] {
        let write = format!("/x words[{word}] = {value:#x}");
        gdb.check_int(format!("write word {word}"), &write, value)?;
    }
    let mut dialogue = String::new();
    for (place, words, expected) in [
        ("start", "words[0]@2", &[0, 23][..]),
        (
            "middle",
            "words[$middle - 1]@3",
            &[FILLER, 0xffff_ffff, FILLER],
        ),
        ("end", "words[$last - 1]@2", &[FILLER, 0xabcd_0123]),
    ] {
        let found = gdb.print(&format!("/x {words}"))?.ints()?;
        cx.check_eq(
            format!("the neighbours at the {place} stay"),
            found,
            expected,
        );
        dialogue += &gdb.last_transcript();
    }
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
