//! Finds the rank that skipped a barrier, without being told, and lets the others through.

use std::collections::BTreeMap;

use gdbcases::{Case, Cx, Error, Exit, Hang, Need, Process, Program, Rank, Result};

pub const CASE: Case = Case::new("barrier-deadlock", run)
    .summary("Attaches to deadlocked ranks, names the missing one, and releases them")
    .programs(|| vec![forking(), with_mpi(), with_rocshmem()])
    .needs(&[Need::Attach]);

const RANKS: u32 = 3;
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
    cx.variant("ranks=forked", || {
        diagnose_and_release(cx, cx.launch(&cx.build(&forking())?).spawn()?, false)
    });
    cx.variant("ranks=mpirun", || {
        diagnose_and_release(
            cx,
            cx.launch(&cx.build(&with_mpi())?).spawn_ranks(RANKS)?,
            true,
        )
    });
    cx.variant("ranks=rocshmem", || {
        let mut job = cx.launch(&cx.build(&with_rocshmem())?).spawn_ranks(RANKS)?;
        let (hang, ranks) = sample(cx, &mut job)?;
        let wait = hang.groups.first().map(|group| group.wait_function());
        cx.check_eq(
            "the wait is rocSHMEM's barrier",
            wait,
            Some("rocshmem_barrier_all_wg"),
        );
        cx.check_eq(
            "the last rank is missing",
            hang.missing()
                .iter()
                .map(|rank| ranks[&rank.pid])
                .collect::<Vec<_>>(),
            [RANKS - 1],
        );
        Ok(())
    });
    Ok(())
}

/// Also returns each process's rank.
fn sample(cx: &Cx, job: &mut Process) -> Result<(Hang, BTreeMap<u32, u32>)> {
    let mut ranks = BTreeMap::new();
    for _ in 0..RANKS {
        let line = job.wait_for_line(" waits in process ")?;
        let numbers: Vec<u32> = line
            .split_whitespace()
            .filter_map(|word| word.parse().ok())
            .collect();
        let [rank, pid] = numbers[..] else {
            return Err(Error::unexpected("a rank and a process id", line));
        };
        ranks.insert(pid, rank);
    }
    let mut samples = Vec::new();
    for &pid in ranks.keys() {
        let mut gdb = cx.launch_bare().debug()?;
        gdb.attach(pid)?;
        samples.push(Rank::sample(&mut gdb, pid)?);
        gdb.detach()?;
    }
    Ok((Hang::new(samples), ranks))
}

fn diagnose_and_release(cx: &Cx, mut job: Process, has_launcher: bool) -> Result<()> {
    let (hang, ranks) = sample(cx, &mut job)?;
    let waves = (ITEMS / cx.wave_size()) as usize;
    let groups: Vec<_> = hang
        .groups
        .iter()
        .map(|group| (group.wait_function(), group.members.len()))
        .collect();
    cx.check_eq(
        "the waves wait in two places",
        groups,
        [
            ("barrier_all_wg", waves * (RANKS as usize - 1)),
            ("collect_results", waves),
        ],
    );
    if has_launcher {
        cx.check(
            "the launcher's ranks are read",
            hang.ranks
                .iter()
                .all(|rank| rank.number == Some(ranks[&rank.pid])),
        );
    }
    let [missing] = hang.missing()[..] else {
        return Err(Error::unexpected("one missing rank", hang.to_string()));
    };
    let skipper = ranks[&missing.pid];

    let mut gdb = cx.launch_bare().debug()?;
    gdb.attach(hang.groups[0].members[0].0)?;
    let wave = gdb
        .waves()?
        .first()
        .ok_or_else(|| Error::unexpected("a waiting wave", "none"))?
        .id;
    gdb.select_thread(wave)?;
    gdb.quietly("select-frame function barrier_all_wg")?;
    let arrived: Vec<i128> = (0..RANKS).map(|rank| (rank != skipper).into()).collect();
    cx.check_eq(
        "the barrier lacks that rank alone",
        gdb.print("board->arrived")?.ints()?,
        arrived,
    );
    gdb.print(&format!("board->arrived[{skipper}] = 1"))?;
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
