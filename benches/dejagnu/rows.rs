//! The rows of the table in `docs/benchmark.md`.

use std::process::Command;

use crate::probes::{ROUND_TRIPS, bulk_command};
use crate::sides::{Bench, Run};
use crate::{bare_loop, exp_rows, gpu_files_row, hang_row, lease_row};

type Row = (&'static str, fn(&Bench));

pub const ALL: &[Row] = &[
    (
        "gdb.rocm on the virtual GPU",
        gpu_files_row::beside_make_check,
    ),
    ("ten cases, warm cache", |bench| ten_cases(bench, false)),
    ("ten cases, cold cache", |bench| ten_cases(bench, true)),
    ("round trips", round_trips),
    ("long output", long_output),
    ("silence", silence),
    ("the driver's share of the suite", share),
    ("hipcc, warm against cold", hipcc),
    ("eight pretend GPUs", eight_gpus),
    (
        "real leases on eight pretend GPUs",
        lease_row::on_eight_gpus,
    ),
    (
        "a verdict on a hanging debugger",
        hang_row::time_to_a_verdict,
    ),
    ("trivial cases", trivial_cases),
    ("lane-info against gdb -batch", against_batch),
    ("exp: gdb.dwarf2 against make", exp_rows::dwarf2),
    ("exp: HIP files on leased GPUs", exp_rows::hip_files),
    ("exp: scheduling the whole testsuite", exp_rows::scheduling),
    ("exp: a large report", exp_rows::large_report),
];

/// In two halves of about the same length, one for each of DejaGnu's jobs.
const TEN_CASES: [[&str; 5]; 2] = [
    [
        "simple",
        "static-global",
        "deep-stack",
        "update-thread-list",
        "interrupt-twice",
    ],
    [
        "breakpoint-after-exit",
        "line-breakpoint-in-kernel",
        "convenience_variables",
        "detach-while-breakpoints-inserted",
        "unaligned-memory-access",
    ],
];

/// `measure` takes one sample of each side, so the sides alternate.
pub fn medians<const SIDES: usize>(
    samples: usize,
    mut measure: impl FnMut() -> [f64; SIDES],
) -> [f64; SIDES] {
    let all: Vec<[f64; SIDES]> = (0..samples).map(|_| measure()).collect();
    std::array::from_fn(|side| {
        let mut figures: Vec<f64> = all.iter().map(|sample| sample[side]).collect();
        figures.sort_by(f64::total_cmp);
        figures[samples / 2]
    })
}

pub fn compare(ours: f64, others: &[(&str, f64)]) {
    println!("  {:<34}{:>9.1} ms", "ours", ours * 1e3);
    for (name, seconds) in others {
        println!(
            "  {name:<34}{:>9.1} ms  {:.2}x ours",
            seconds * 1e3,
            seconds / ours
        );
    }
}

pub fn sum_of(run: &Run, pattern: &str) -> usize {
    regex::Regex::new(pattern)
        .unwrap()
        .captures_iter(&run.output)
        .map(|found| found[1].parse::<usize>().unwrap())
        .sum()
}

fn ten_cases(bench: &Bench, is_cold: bool) {
    let sample = || {
        let chill = |cache| is_cold.then(|| bench.remove(cache));
        chill("cache");
        let ours =
            bench.run([bench.ours(&format!("-j2 --tests {}", TEN_CASES.concat().join(" ")))]);
        let [usual, tuned] = [false, true].map(|tuned| {
            chill("their-cache");
            let theirs = bench.run([0, 1].map(|job| bench.theirs(job, &TEN_CASES[job], tuned)));
            assert_eq!(
                sum_of(&theirs, r"expected passes\s+(\d+)"),
                sum_of(&ours, r"Checks: (\d+) PASS"),
                "{}",
                theirs.output
            );
            theirs.seconds
        });
        [ours.seconds, usual, tuned]
    };
    sample();
    let [ours, usual, tuned] = medians(5, sample);
    compare(
        ours,
        &[
            ("DejaGnu", usual),
            ("DejaGnu, with our gdb settings", tuned),
        ],
    );
}

/// Our probe and DejaGnu's, each of which times itself.
fn probe(bench: &Bench, name: &str, lines: usize) -> [Run; 2] {
    let sides = [
        bench.ours_with("probes", &format!("--tests {name}")),
        bench.theirs(0, &[name], true),
    ];
    sides.map(|mut side| {
        side.env("BENCH_LINES", lines.to_string());
        bench.run([side])
    })
}

fn round_trips(bench: &Bench) {
    let [ours, theirs, bare] = medians(9, || {
        let [ours, theirs] = probe(bench, "round-trips", 0).map(|run| run.figure("seconds"));
        let commands =
            (1..=ROUND_TRIPS).map(|number| (format!("print {number}"), format!(" = {number}\n")));
        [
            ours,
            theirs,
            bare_loop::time(&bench.gdb_arguments(true), commands),
        ]
    });
    compare(ours, &[("DejaGnu", theirs), ("a bare poll loop", bare)]);
}

fn long_output(bench: &Bench) {
    for megabytes in [1, 10] {
        let lines = megabytes * 12_500;
        let [ours, theirs, bare, memory] = medians(5, || {
            let [ours, theirs] = probe(bench, "bulk", lines);
            let bare = bare_loop::time(
                &bench.gdb_arguments(true),
                [(bulk_command(lines), format!("L{:08} ", lines - 1))].into_iter(),
            );
            [
                ours.figure("seconds"),
                theirs.figure("seconds"),
                bare,
                ours.figure("mebibytes"),
            ]
        });
        println!("  {megabytes} MB; our peak memory is {memory:.0} MiB");
        compare(ours, &[("DejaGnu", theirs), ("a bare poll loop", bare)]);
    }
}

fn silence(bench: &Bench) {
    let [ours, theirs] = medians(3, || probe(bench, "idle", 0).map(|run| run.figure("cpu")));
    println!("  CPU time in 5 s");
    compare(ours, &[("DejaGnu", theirs)]);
}

fn share(bench: &Bench) {
    bench.run([bench.ours("build")]);
    let [driver, all, seconds] = medians(3, || {
        let run = bench.run([bench.ours_with("suite", "-j2")]);
        [run.noted("driver-cpu").sum(), run.cpu, run.seconds]
    });
    println!(
        "  {driver:.2} s of {all:.2} s of CPU: {:.1}%. The suite takes {seconds:.1} s.",
        100.0 * driver / all
    );
}

fn hipcc(bench: &Bench) {
    let build = || {
        bench.run([bench.ours("build -j2 --target rocm --offload-arch gfx90a --cache-dir hipcc")])
    };
    let cold = build();
    let [warm] = medians(5, || [build().seconds]);
    println!("  {} programs; one cold run", sum_of(&cold, r"(\d+) built"));
    compare(warm, &[("ours, cold", cold.seconds)]);
}

fn eight_gpus(bench: &Bench) {
    bench.run([bench.ours_with("waiting=1", "build")]);
    let [eight, one] = medians(3, || {
        [8, 1].map(|gpus| {
            bench
                .run([bench.ours_with("waiting=80", &format!("-j16 --devices {gpus}"))])
                .seconds
        })
    });
    compare(eight, &[("ours, on one GPU", one)]);
}

fn trivial_cases(bench: &Bench) {
    let [hundred, thousand, memory] = medians(5, || {
        let [hundred, thousand] = [100, 1000].map(|count| {
            bench.remove("trivial");
            bench.run([bench.ours_with(&format!("trivial={count}"), "-j2 --out trivial")])
        });
        [
            hundred.seconds / 100.0,
            thousand.seconds / 1000.0,
            thousand.figure("driver-mebibytes"),
        ]
    });
    println!(
        "  a case takes {:.2} ms among 100, and {:.2} ms among 1000; the runner's peak memory is {memory:.0} MiB",
        hundred * 1e3,
        thousand * 1e3
    );
}

fn against_batch(bench: &Bench) {
    let ours = || bench.run([bench.ours("--filter lane-info")]).seconds;
    ours();
    let typed = std::fs::read_to_string(bench.path("out/outputs/lane-info/gdb.in")).unwrap();
    // A batch cannot wait for a stop in the background, so it is spared that part.
    let (before, after) = typed.split_once("continue &\n").unwrap();
    let commands = before
        .lines()
        .chain(after.split_once("interrupt\n").unwrap().1.lines());
    let mut words = bench.our_gdb_command("lane-info");
    let program = words.iter().position(|word| word == "--args").unwrap();
    words.splice(
        program..program,
        commands
            .flat_map(|command| ["-ex", command])
            .chain(["-batch"])
            .map(String::from),
    );
    let [ours, batch] = medians(15, || {
        let mut gdb = Command::new(&words[0]);
        gdb.args(&words[1..]);
        let batch = bench.run([gdb]);
        assert!(batch.output.contains(" = 620\n"), "{}", batch.output);
        [ours(), batch.seconds]
    });
    compare(ours, &[("gdb -batch", batch)]);
}
