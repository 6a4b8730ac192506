//! The time to a verdict on one GPU, with a debugger that hangs at every `run`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::exp_rows::{made_up_source, ours_on, sized};
use crate::rows::compare;
use crate::sides::{Bench, CHECKOUT};

const JOBS: usize = 8;
/// For a reply, on both sides. The usual limit would keep DejaGnu busy for an hour.
const LIMIT_SECONDS: u32 = 5;

pub fn time_to_a_verdict(bench: &Bench) {
    // Each runs its program twice, and the suite's cases on `sim` run theirs 113 times.
    let files = sized(56, 4);
    let script = include_str!("gdb.bench/runs-twice.tcl");
    let source = made_up_source(bench, "gdb.rocm", files, script);
    let program = source.join("gdb/testsuite/gdb.rocm/wait.cpp");
    fs::copy(format!("{CHECKOUT}/benches/dejagnu/wait.cpp"), program).unwrap();
    let (hook, debugger) = (bench.path("hang.gdb"), bench.path("hanging-gdb"));
    fs::write(&hook, "define hook-run\nshell sleep 60\nend\n").unwrap();
    let gdb = which::which("gdb").unwrap();
    let wrapper = format!("#!/bin/sh\nexec {gdb:?} -ix {hook:?} \"$@\"\n");
    fs::write(&debugger, wrapper).unwrap();
    fs::set_permissions(&debugger, fs::Permissions::from_mode(0o755)).unwrap();

    // With a sound debugger the file passes, and leaves its program for DejaGnu's side.
    let arguments = format!("-j{JOBS} --devices 1 --use original --tests");
    bench.run([ours_on(bench, &source, &format!("{arguments} file-0"))]);
    let built = bench.path("out/outputs/gdb.rocm/file-0.gnu/outputs/gdb.rocm/file-0/file-0");

    let flags = format!("--default-timeout {LIMIT_SECONDS} --out hung {arguments} file-*");
    let mut ours = ours_on(bench, &source, &flags);
    ours.arg("--gdb").arg(&debugger);
    let (ours, printed) = time_of_failing([ours]);
    assert!(printed.contains("the debugger is at fault"), "{printed}");

    let names: Vec<String> = (0..files)
        .map(|number| format!("gdb.rocm/file-{number}.exp"))
        .collect();
    let jobs = names.chunks(files.div_ceil(JOBS)).enumerate();
    let (theirs, printed) = time_of_failing(jobs.map(|(job, names)| {
        let mut command = bench.theirs_on(&source, job, names, true);
        command.env("BENCH_LOCK", bench.path("gpu.lock"));
        command.env("BENCH_LIMIT", LIMIT_SECONDS.to_string());
        command.env("BENCH_PROGRAM", &built);
        command.env("BENCH_HOOK", &hook);
        command
    }));
    assert_eq!(printed.matches("(timeout)").count(), 2 * files, "{printed}");
    compare(ours, &[("DejaGnu, with its one lock", theirs)]);
}

/// Runs the commands side by side, and returns the seconds and what they printed.
fn time_of_failing(commands: impl IntoIterator<Item = Command>) -> (f64, String) {
    let commands: Vec<Command> = commands.into_iter().collect();
    let start = Instant::now();
    let spawn = |mut command: Command| command.stdout(Stdio::piped()).spawn().unwrap();
    let children: Vec<_> = commands.into_iter().map(spawn).collect();
    let mut printed = String::new();
    for child in children {
        let output = child.wait_with_output().unwrap();
        printed += &String::from_utf8_lossy(&output.stdout);
        assert_eq!(output.status.code(), Some(1), "{printed}");
    }
    (start.elapsed().as_secs_f64(), printed)
}
