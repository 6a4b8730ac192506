//! `compare`, on summaries as DejaGnu writes them.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

/// Compares two summaries, asserts the exit code, and returns the output.
#[track_caller]
fn compare(old: &str, new: &str, code: i32) -> String {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path().join("old.sum"), old);
    write(dir.path().join("new.sum"), new);
    let command = with(rocgdb_tests(dir.path()), "compare old.sum new.sum");
    expect_exit(command, code)
}

/// The `gdb.sum` of Debian's own build of gdb. Slim images leave documentation out, so there it
/// is taken from the package.
fn debian_summary() -> Option<PathBuf> {
    const PATH: &str = "usr/share/doc/gdb/check.log.gz";
    let installed = Path::new("/").join(PATH);
    if installed.exists() {
        return Some(installed);
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("gdb-package");
    let unpacked = folder.join(PATH);
    if !unpacked.exists() {
        std::fs::create_dir_all(&folder).unwrap();
        let fetch = "apt-get download gdb && dpkg-deb -x gdb_*.deb .";
        let mut shell = Command::new("sh");
        shell.args(["-c", fetch]).current_dir(&folder);
        shell.output().unwrap();
    }
    let found = unpacked.exists().then_some(unpacked);
    optional(found, "Debian's gdb package is not at hand")
}

#[test]
fn debians_own_summary_is_compared_rightly() {
    let Some(packed) = debian_summary() else {
        return;
    };
    let dir = tempfile::tempdir().unwrap();
    let original = expect_exit(Command::new("zcat").arg(&packed), 0);
    let against = |new: &str, code| {
        write(dir.path().join("new.sum"), new);
        let mut command = rocgdb_tests(dir.path());
        expect_exit(command.arg("compare").arg(&packed).arg("new.sum"), code)
    };

    // The same run in another folder, at other addresses, and in another order within each file.
    let moved = original
        .replace("/build/", "/srv/ci/checkout/")
        .replace("0x55555555", "0x56aa0000");
    let mut lines: Vec<&str> = moved.lines().collect();
    for passes in lines.chunk_by_mut(|a, b| a.starts_with("PASS: ") && b.starts_with("PASS: ")) {
        passes.reverse();
    }
    let output = against(&lines.join("\n"), 0);
    assert_lacks(&output, "absent");
    let rows = regex::Regex::new(
        r"(?m)^# of (?:.*(?:passes|failures|successes|testcases|tests))\t+(\d+)$",
    );
    let total: usize = rows
        .unwrap()
        .captures_iter(&original)
        .map(|row| row[1].parse::<usize>().unwrap())
        .sum();
    assert!(total > 50_000);
    assert_contains(&output, &format!("check.log.gz: {total} results on unix"));

    // Every 97th pass times out. Exactly those are named, whatever their names look like.
    let mut broken = Vec::new();
    let mut new = String::new();
    for (number, line) in original.lines().enumerate() {
        match line.strip_prefix("PASS: ") {
            Some(name) if number % 97 == 0 => {
                broken.push(format!("  PASS -> FAIL: {}", name.trim_end()));
                new += &format!("FAIL: {} (timeout)\n", name.trim_end());
            }
            _ => new += &format!("{line}\n"),
        }
    }
    let output = against(&new, 1);
    assert_contains(&output, &format!("\n{} regressions.", broken.len()));
    for line in broken {
        assert!(output.lines().any(|shown| shown == line), "{line}");
    }
}

#[test]
fn variations_are_kept_apart() {
    let run = |first: &str, second: &str| {
        format!(
            "Running target unix/{first}\nFAIL: x.exp: a\nRunning target unix/{second}\nPASS: x.exp: a\n"
        )
    };
    let output = compare(&run("-m32", "-m64"), &run("-m64", "-m32"), 1);
    assert_contains(
        &output,
        "New failures (1):\n  PASS -> FAIL: unix/-m64: x.exp: a\n",
    );
    assert_contains(&output, "Fixed (1):\n  FAIL -> PASS: unix/-m32: x.exp: a\n");
}

#[test]
fn one_board_is_compared_with_another() {
    let old = "Running target unix\nPASS: x.exp: a\nPASS: x.exp: b\n";
    let new = "Running target native-gdbserver\nPASS: x.exp: a\nFAIL: x.exp: b\n";
    assert_contains(&compare(old, new, 1), "FAIL: x.exp: b\n\n1 regression.");
}

#[test]
fn repeated_names_are_told_apart() {
    let (pass, fail) = ("PASS: x.exp: a\n", "FAIL: x.exp: a\n");
    let swapped = compare(&[fail, pass].concat(), &[pass, fail].concat(), 1);
    assert_contains(&swapped, "New failures (1)");
    let one_more_pass = compare(fail, &[pass, fail].concat(), 0);
    assert_contains(&one_more_pass, "Still failing (1)");

    let old = "PASS: x.exp: f (1)\nPASS: x.exp: f (2)\nPASS: x.exp: (long *)\n";
    let new =
        "KFAIL: x.exp: f (2) (PRMS: 7)\nUNTESTED: x.exp: f (1) (slow)\nPASS: x.exp: (int *)\n";
    let output = compare(old, new, 1);
    assert_contains(&output, "PASS -> KFAIL: x.exp: f (2)\n");
    assert_contains(&output, "PASS -> UNTESTED: x.exp: f (1)\n");
    assert_contains(&output, "PASS -> absent: x.exp: (long *)\n");
}

#[test]
fn a_remark_hides_no_swap_and_no_crash() {
    let (pass, fail) = ("PASS: x.exp: a\n", "FAIL: x.exp: a\n");
    let timeout = "FAIL: x.exp: a (timeout)\n";
    let swapped = compare(&[pass, fail].concat(), &[timeout, pass].concat(), 1);
    assert_contains(&swapped, "New failures (1)");
    // A merge sorts the line with the remark last.
    compare(&[fail, pass].concat(), &[pass, timeout].concat(), 0);

    for remark in ["GDB internal error", "the debugger was killed by SIGSEGV"] {
        let crash = format!("FAIL: x.exp: a ({remark})\n");
        assert_contains(&compare(fail, &crash, 1), "now crashes (1)");
        compare(&crash, &crash, 0);
        compare(&crash, fail, 0);
    }
}

#[test]
fn a_check_that_held_unexpectedly_can_still_regress() {
    for new in ["FAIL", "UNRESOLVED", "XFAIL", "UNTESTED"] {
        for old in ["XPASS", "KPASS"] {
            let output = compare(
                &format!("{old}: x.exp: a\n"),
                &format!("{new}: x.exp: a\n"),
                1,
            );
            assert_contains(&output, &format!("{old} -> {new}"));
        }
    }
}

#[test]
fn errors_count_by_file_wherever_the_run_was_made() {
    let run = |root: &str, pid: u32, file: &str| {
        format!(
            "Running {root}/gdb.x/{file}.exp ...\nERROR: process {pid} left {root}/outputs\n\
             PASS: gdb.x/a.exp: attach {pid}\nPASS: gdb.x/a.exp: file {root}/gdb.x/a.c\n"
        )
    };
    let old = run("/a/b", 17, "a");
    assert_contains(
        &compare(&old, &run("/c/d/e", 4711, "a"), 0),
        "Still failing (1)",
    );
    assert_contains(
        &compare(&old, &run("/a/b", 17, "b"), 1),
        "New errors (1):\n  absent -> ERROR: gdb.x/b.exp: process 17",
    );
}

#[test]
fn more_core_files_and_a_missing_end_are_regressions() {
    let start = "\t\t=== gdb tests ===\nPASS: x.exp: a\n";
    let with_cores = |cores: u32| {
        format!("{start}\t\t=== gdb Summary ===\n# of unexpected core files\t{cores}\n")
    };
    assert_contains(
        &compare(&with_cores(1), &with_cores(3), 1),
        "1 -> 3: core files",
    );
    compare(&with_cores(3), &with_cores(1), 0);
    assert_contains(&compare(&with_cores(1), start, 1), "did not finish");
}

#[test]
fn what_is_no_summary_is_refused_as_what_it_is() {
    let summary = "PASS: x.exp: a\n";
    let log = "PASS: x.exp: built\n(gdb) PASS: x.exp: a\n";
    assert_contains(&compare(summary, log, 2), "new.sum is a log");
    assert_contains(&compare(summary, "\u{fd}7zXZ\0\0", 2), "is compressed");

    let dir = tempfile::tempdir().unwrap();
    write(dir.path().join("cut.gz"), "\x1f");
    let command = with(rocgdb_tests(dir.path()), "compare cut.gz cut.gz");
    assert_contains(&expect_exit(command, 2), "cannot decompress cut.gz");
}

#[test]
fn a_compressed_summary_is_decoded_as_a_plain_one_is() {
    let dir = tempfile::tempdir().unwrap();
    let summary = "PASS: x.exp: café\n";
    write(dir.path().join("old.sum"), summary);
    let marked = format!("\u{feff}{summary}");
    let utf_16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), utf_16] {
        pack(bytes, &dir.path().join("new.sum.gz"));
        let command = with(rocgdb_tests(dir.path()), "compare old.sum new.sum.gz");
        assert_contains(&expect_exit(command, 0), "No regression.");
    }
}

#[test]
fn a_few_tests_are_compared_with_a_whole_run() {
    let dir = tempfile::tempdir().unwrap();
    let kept = "Running gdb.x/kept.exp ...\nPASS: gdb.x/kept.exp: a\n";
    let others = "PASS: gdb.x/other.exp: a\nPASS: gdb.x/other.exp: b\n\
                  Running gdb.x/broken.exp ...\nERROR: a header is missing\n";
    write(dir.path().join("old.sum"), &[kept, others].concat());
    write(dir.path().join("new.sum"), kept);
    let run = |flags: &str, code| {
        let arguments = format!("compare old.sum new.sum {flags}");
        expect_exit(with(rocgdb_tests(dir.path()), &arguments), code)
    };
    let whole = run("", 1);
    assert_contains(&whole, "(1):\n  gdb.x/other.exp\n\n1 regression.");
    assert_lacks(&whole, "Fixed");
    for flags in ["--filter kept", "--only-common"] {
        assert_lacks(&run(flags, 0), "other.exp");
    }
    assert_contains(&run("--filter nothing", 2), "no test to compare");
}

#[test]
fn what_vanished_after_a_crash_is_counted_with_it() {
    let old = "PASS: gdb.x/a.exp: run\nPASS: gdb.x/a.exp: b\nPASS: gdb.x/a.exp: c\n";
    let new = "Running gdb.x/a.exp ...\nERROR: GDB process no longer exists\n\
               UNRESOLVED: gdb.x/a.exp: run\nUNRESOLVED: gdb.x/a.exp: b\n";
    assert_contains(
        &compare(old, new, 1),
        "(1):\n  PASS -> UNRESOLVED: gdb.x/a.exp: run (and 3 lines after it)\n\n1 regression.",
    );
}

#[test]
fn a_test_that_became_flaky_is_reported() {
    let steady = "Running gdb.x/a.exp ...\nPASS: gdb.x/a.exp: a\n";
    let flaky = format!("{steady}WARNING: gdb.x/a.exp is FLAKY: it failed, and then passed\n");
    assert_contains(&compare(steady, &flaky, 0), "PASS -> FLAKY: gdb.x/a.exp");
    assert_lacks(&compare(&flaky, &flaky, 0), "FLAKY");
}
