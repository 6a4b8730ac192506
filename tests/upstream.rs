//! GDB's own tests under our scheduler. They take minutes, so `cargo test` leaves them out:
//! run `cargo test --test upstream`.

mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use support::*;

/// `GDBCASES_PARITY_TESTS` replaces these, for example with `gdb.dwarf2/*.exp`.
const QUICK_SUBSET: &str = "gdb.dwarf2/dw2-[ab]*.exp gdb.dwarf2/fission-base.exp gdb.base/advance.exp \
     gdb.base/corefile.exp gdb.base/foll-fork.exp gdb.mi/mi-stack.exp gdb.threads/tls.exp";

/// The files of GDB 18's `gdb.rocm` that pass whole on `sim`.
const PASSING_ON_SIM: [&str; 5] = [
    "fork-exec-gpu-to-non-gpu",
    "fork-exec-non-gpu-to-gpu",
    "hcc-amdgpu-targets",
    "interrupt-twice",
    "mi-attach",
];

/// How often each label starts a line of `summary`.
fn labels(summary: &Path) -> BTreeMap<String, usize> {
    let label = regex::Regex::new(r"(?m)^([A-Z]+): ").unwrap();
    let mut counts = BTreeMap::new();
    let text = read(summary);
    for found in label.captures_iter(&text) {
        *counts.entry(found[1].to_owned()).or_default() += 1;
    }
    // Ours alone, for a file that returns before its first result.
    let silent = text.matches(": the file records no result\n").count();
    *counts.entry("UNTESTED".into()).or_default() -= silent;
    counts
}

#[test]
fn results_are_those_of_make_check() {
    let Some(source) = gdb_source() else {
        return;
    };
    let tests = std::env::var("GDBCASES_PARITY_TESTS").unwrap_or(QUICK_SUBSET.into());
    let dir = tempfile::tempdir().unwrap();
    // Some of these tests fail with a distribution's gdb, on both sides.
    let mut make = dejagnu::make_check(&source, &dir.path().join("make"), &tests, 2);
    make.output().unwrap();
    let mut ours = with(rocgdb_tests(dir.path()), "-j2 --out ours --toolchain gnu");
    ours.arg("--testsuite-dir").arg(&source);
    ours.arg("--tests").args(tests.split_whitespace());
    let output = ours.output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");

    for runs in ["make ours", "ours make"] {
        expect_exit(
            with(rocgdb_tests(dir.path()), &format!("compare {runs}")),
            0,
        );
    }
    let theirs = labels(&dir.path().join("make/gdb.sum"));
    assert!(theirs["PASS"] > 100);
    assert_eq!(labels(&dir.path().join("ours/gdb.sum")), theirs);
}

fn named_by(variable: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).map(PathBuf::from);
    optional(path, &format!("{variable} is not set"))
}

#[test]
fn upstreams_gpu_tests_pass_on_sim_beside_their_ports() {
    let (Some(source), Some(gdb)) = (named_by("GDB18_SOURCE"), named_by("GDB18")) else {
        return;
    };
    let dir = tempfile::tempdir().unwrap();
    let mut command = with(
        rocgdb_tests(dir.path()),
        "--out out --toolchain gnu --use both",
    );
    command
        .arg("--gdb")
        .arg(gdb)
        .arg("--testsuite-dir")
        .arg(source);
    command.arg("--tests").args(PASSING_ON_SIM);
    assert_lacks(&expect_exit(command, 0), "disagree");

    // It starts nothing, so neither it nor the library around it may wait for a GPU.
    let events = "out/outputs/gdb.rocm/hcc-amdgpu-targets.gnu/events.jsonl";
    assert_lacks(&read(dir.path().join(events)), "lease_awaited");

    for name in PASSING_ON_SIM {
        let own = dir
            .path()
            .join(format!("out/outputs/gdb.rocm/{name}.gnu/gdb.sum"));
        let mut counts = labels(&own);
        counts.retain(|_, count| *count > 0);
        assert_eq!(counts.keys().collect::<Vec<_>>(), ["PASS"], "{name}");
    }
}
