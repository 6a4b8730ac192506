//! Shared memory can be read and written at a stop, and each work-group has its own.

use gdbcases::{Case, Cx, Debugger, Executable, Need, Program, Result, StopReason, marker};

pub const CASE: Case = Case::new("shared-memory", run)
    .summary("Reads and writes one work-group's __shared__ array between two barriers")
    .programs(|| vec![Program::new("shared-memory-size.cpp"), program(32768)])
    .needs(&[Need::Python, Need::Unoptimized]);

const GROUP: [u32; 3] = [23, 0, 0];

fn program(shared_size: i128) -> Program {
    Program::new("shared-memory.cpp").define("SHARED_SIZE", shared_size)
}

fn run(cx: &Cx) -> Result<()> {
    let size = shared_size(cx)?;
    let executable = cx.build(&program(size))?;

    cx.in_both_stop_modes(|non_stop| {
        let mut gdb = stop_between_barriers(cx, &executable, non_stop)?;
        cx.check_eq(
            "the array fills shared memory",
            gdb.print_int("sizeof (words)")?,
            size,
        );
        let marks = [
            ("0", 0xdead_beef),
            ("1", 23),
            ("2", 0),
            ("3", 0),
            ("4", 0xaaaa_aaaa),
            ("$middle", 0xbad_f00d),
            ("$last", 0x123_abcd),
        ];
        gdb.quietly(&format!("set $middle = {}", size / 8))?;
        gdb.quietly(&format!("set $last = {}", size / 4 - 1))?;
        for (word, value) in marks {
            cx.check_eq(
                format!("read word {word}"),
                gdb.print_int(&format!("/x words[{word}]"))?,
                value,
            );
        }
        cx.snapshot(
            "marks",
            &gdb.transcript(&[
                "print/x words[0]@5",
                "print/x words[$middle]",
                "print/x words[$last]",
            ])?,
        );

        for (word, value) in [("$middle", 0xffff_ffff), ("$last", 0xabcd_0123), ("0", 0)] {
            cx.check_eq(
                format!("write word {word}"),
                gdb.print_int(&format!("/x words[{word}] = {value:#x}"))?,
                value,
            );
        }
        cx.snapshot(
            "changed",
            &gdb.transcript(&[
                "print/x words[0]@2",
                "print/x words[$middle - 1]@3",
                "print/x words[$last - 1]@2",
            ])?,
        );
        // The kernel asserts that these three words changed, and nothing else in any group.
        gdb.continue_to_exit()
    });

    cx.variant("without the writes", || {
        let mut gdb = stop_between_barriers(cx, &executable, false)?;
        cx.check_eq(
            "the kernel's assert fires",
            gdb.resume("continue")?.reason,
            StopReason::Signal("SIGABRT".into()),
        );
        let group = gdb.focus()?.lane.and_then(|lane| lane.wave.group);
        cx.check_eq(
            "it fires in the group that expected the writes",
            group,
            Some(GROUP),
        );
        Ok(())
    });
    Ok(())
}

fn shared_size(cx: &Cx) -> Result<i128> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("size is known"))?;
    gdb.print_int("shared_size")
}

fn stop_between_barriers(cx: &Cx, executable: &Executable, non_stop: bool) -> Result<Debugger> {
    let mut gdb = cx.launch(executable).non_stop(non_stop).debug()?;
    gdb.run_to("main")?;
    let stop = gdb.run_to_wave(marker("between the barriers"), GROUP, 1)?;
    cx.check_eq(
        "the whole wave stops in the kernel",
        (stop.function(), stop.lanes.len()),
        ("use_shared", cx.wave_size() as usize),
    );
    let lane = gdb
        .focus()?
        .lane
        .map(|lane| (lane.wave.group, lane.work_item));
    cx.check_eq(
        "it is wave 1 of the group",
        lane,
        Some((Some(GROUP), Some([cx.wave_size(), 0, 0]))),
    );
    Ok(gdb)
}
