//! Finds the rank that skipped a barrier, without being told, and lets the others through.
//!
//! For each process, `look_at` sends `attach PID` and `info threads`, and then `thread ID` and
//! `backtrace` for each wave.
//!
//! ROCgdb has no test of this name.

use gdbcases::{Case, Cx, Debugger, Exit, Need, Process, Program, Result, Rows};

use super::ranks::{Look, RANKS, look_at};

pub const CASE: Case = Case::new("barrier-deadlock", run)
    .summary("Attaches to deadlocked ranks, names the missing one, and releases them")
    .programs(|| vec![forking(), with_mpi(), with_rocshmem()])
    .needs(&[Need::Attach])
    .independent_variants(3);

const ITEMS: u32 = 128;

fn forking() -> Program {
    Program::new("barrier-deadlock.cpp")
}

fn with_mpi() -> Program {
    forking().define("WITH_MPI", 1).with_mpi()
}

fn with_rocshmem() -> Program {
    Program::new("barrier-deadlock-rocshmem.cpp").with_rocshmem()
}

fn run(cx: &Cx) -> Result<()> {
    // The argument tells the program, and not the analysis, which rank skips.
    cx.variant("ranks=forked", || {
        let mut job = cx.launch(&cx.build(&forking())?).arg("1").spawn()?;
        let look = look_at(cx, &mut job)?;
        diagnose(cx, &look, 1);
        release(cx, job, look.gdb, 1)
    });
    cx.variant("ranks=mpirun", || {
        let launch = cx.launch(&cx.build(&with_mpi())?).arg("2");
        let mut job = launch.spawn_ranks(RANKS)?;
        let look = look_at(cx, &mut job)?;
        cx.check_eq(
            "the launcher's ranks are read",
            &look.launcher_ranks(),
            &look.rank_of_pid,
        );
        diagnose(cx, &look, 2);
        release(cx, job, look.gdb, 2)
    });
    cx.variant("ranks=rocshmem", || {
        cx.require(Need::DeviceBacktraces)?;
        let mut job = cx.launch(&cx.build(&with_rocshmem())?).spawn_ranks(RANKS)?;
        let look = look_at(cx, &mut job)?;
        // The library may have inlined its entry point, or the debugger may not unwind as far.
        cx.check_match(
            "the wait is rocSHMEM's barrier",
            &look.hang.to_string(),
            r"^Missing from rocshmem\S*(barrier|sync)\S*: ",
        );
        cx.check_eq(
            "the last rank is missing",
            look.missing_ranks(),
            [RANKS - 1],
        );
        Ok(())
    });
    Ok(())
}

fn diagnose(cx: &Cx, look: &Look, skipper: u32) {
    let waves_in_rank = (ITEMS / cx.wave_size()) as usize;
    let listed = look.hang.ranks.column(|rank| rank.waves.len());
    cx.check_eq(
        "each rank has its waves",
        listed,
        [waves_in_rank; RANKS as usize],
    );
    if !cx.supports(Need::DeviceBacktraces, "the missing rank is found") {
        let report = look.hang.to_string();
        cx.check_match("the report says why not", &report, "cannot unwind a wave");
        return;
    }
    cx.check_eq(
        "the waves of two ranks wait in the barrier",
        look.waves_in("barrier_all_wg"),
        2 * waves_in_rank,
    );
    cx.check_eq(
        "those of one rank wait elsewhere",
        look.waves_in("collect_results"),
        waves_in_rank,
    );
    cx.check_match(
        "the report names the barrier and one process",
        &look.hang.to_string(),
        r"^Missing from barrier_all_wg: [^,\n]+$",
    );
    cx.check_eq("the missing rank is found", look.missing_ranks(), [skipper]);
}

/// Arrives in the skipper's stead. Every rank maps the board, so a debugger on any of them serves.
fn release(cx: &Cx, mut job: Process, mut gdb: Debugger, skipper: u32) -> Result<()> {
    gdb.select_main_thread()?;
    // After a wave's line was shown, gdb finds a host global only from a frame of the program's.
    gdb.quietly("select-frame function run_rank")?;
    let mut arrived = [1; RANKS as usize];
    arrived[skipper as usize] = 0;
    let board = gdb.dialogue(|gdb| {
        gdb.check_ints(
            "the barrier lacks that rank alone",
            "board_on_host->arrived",
            arrived,
        )?;
        gdb.check_ints("no rank is released", "board_on_host->released", [0, 0, 0])
    })?;
    cx.snapshot(&format!("rank {skipper} skips"), &board);

    gdb.print(&format!("board_on_host->arrived[{skipper}] = 1"))?;
    gdb.detach()?;

    cx.check_eq("the job ends well", job.wait()?, Exit::Code(0));
    let output = job.output()?;
    cx.check_eq(
        "every rank ends",
        output.matches(" is done").count(),
        RANKS as usize,
    );
    cx.check_match(
        "the missing rank was the skipper",
        &output,
        &format!("rank {skipper} is done, and was the skipper"),
    );
    Ok(())
}
