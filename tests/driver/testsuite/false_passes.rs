//! What `runtest` takes for a success, and we do not.

use std::path::Path;

use super::lab::{BUILD_KERNEL, Lab, labelled_lines};
use crate::support::{assert_contains, assert_matches, read, report_skip, results};

#[test]
fn what_runtest_would_let_pass_is_red() {
    let broken_build = format!("{BUILD_KERNEL}\npass one\nbuild");
    let files = [
        ("gdb.demo/tcl-error.exp", "pass one\nno_such_command"),
        ("gdb.demo/late-error.exp", "pass one\nperror {gdb is gone}"),
        ("gdb.demo/exits.exp", "pass one\nexit 0"),
        ("gdb.demo/killed.exp", "pass one\nexec kill -9 [pid]"),
        ("gdb.rocm/broken-build.exp", &broken_build),
        ("gdb.rocm/kernel.cpp", "this is no C++"),
        (
            "gdb.rocm/refused.exp",
            "pass one\nunsupported {require failed: allow_hip_tests (no compiler)}",
        ),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    lab.run("--tests gdb.demo broken-build refused", 1);
    let summary = lab.summary();
    for line in [
        "\nUNRESOLVED: gdb.demo/tcl-error.exp: testcase ",
        "\nERROR: gdb is gone\n",
        "\nUNRESOLVED: gdb.demo/late-error.exp: DejaGnu reports no error\n",
        "\nUNRESOLVED: gdb.demo/exits.exp: runtest finishes\n",
        "\nPASS: gdb.demo/killed.exp: one\nUNRESOLVED: gdb.demo/killed.exp: runtest finishes\n",
        "\nUNRESOLVED: gdb.rocm/broken-build.exp: the program builds\n",
        "\nUNRESOLVED: gdb.rocm/refused.exp: the testsuite can use the GPU\n",
    ] {
        assert_contains(&summary, line);
    }
}

#[test]
fn a_sanitizers_report_on_the_terminal_is_red() {
    let script = r#"
        clean_restart
        gdb_test "shell echo a.c:3:5: runtime\\ error: overflow" overflow report
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/ubsan.exp", script)]) else {
        return;
    };
    let console = lab.run("--tests gdb.demo", 1);
    assert_contains(&console, "FAIL: no sanitizer reports an error");
    assert_contains(&console, "Checks: 1 PASS, 1 FAIL");
}

#[test]
fn a_failed_build_of_a_gpu_test_is_red_however_the_file_takes_it() {
    let build = |source: &str, rest: &str| {
        format!("{BUILD_KERNEL}\npass one\nset source $srcdir/$subdir/{source}\n{rest}")
    };
    let quiet = "gdb_compile $source $binfile executable {debug c++ quiet}";
    let threads = "gdb_compile_pthreads $source $binfile executable {debug}";
    let shared = "gdb_compile $source $binfile executable {debug c++ ldflags=-shared}";
    let probes = format!(
        "gdb_can_simple_compile probe {{no C}}\n\
         gdb_caching_proc probe {{ global source binfile; {quiet}; return 0 }}\n\
         probe"
    );
    let skipped = format!(
        "{}\nunsupported {{no program}}",
        quiet.replace(" quiet", "")
    );
    let files = [
        ("gdb.rocm/bad.c", "this is no C"),
        ("gdb.rocm/good.c", "int main() { return 0; }"),
        ("gdb.rocm/x-quiet.exp", &build("bad.c", quiet)),
        ("gdb.rocm/x-threads.exp", &build("bad.c", threads)),
        ("gdb.rocm/x-skipped.exp", &build("bad.c", &skipped)),
        ("gdb.rocm/x-second-try.exp", &build("good.c", threads)),
        ("gdb.rocm/x-probes.exp", &build("bad.c", &probes)),
        ("gdb.rocm/x-beyond-sim.exp", &build("good.c", shared)),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    lab.run("--tests gdb.rocm/x-*.exp", 1);
    let summary = lab.summary();
    let mut red = labelled_lines(&summary);
    red.retain(|line| line.starts_with("UNRESOLVED"));
    let expected = ["quiet", "skipped", "threads"]
        .map(|name| format!("UNRESOLVED: gdb.rocm/x-{name}.exp: the program builds"));
    assert_eq!(red, expected);
    assert_contains(&summary, "x-second-try.exp: successfully compiled");
    assert_contains(
        &summary,
        "UNSUPPORTED: gdb.rocm/x-beyond-sim.exp: the program builds",
    );
}

#[test]
fn every_file_that_a_broken_hip_compiler_stops_shows_its_message() {
    let script = r#"
        gdb_caching_proc allow_hip_tests {
            return [gdb_can_simple_compile probe {#error this HIP is broken} object hip]
        }
        if {![allow_hip_tests]} { unsupported {require failed: allow_hip_tests} }
        unsupported {require failed: allow_omp_offload_fortran_tests (no compiler)}
    "#;
    let Some(lab) = Lab::new(&[("gdb.rocm/x-a.exp", script), ("gdb.rocm/x-b.exp", script)]) else {
        return;
    };
    lab.run("-j1 --tests gdb.rocm/x-*.exp", 1);
    let results = results(&lab.path("out"));
    for file in 0..2 {
        let checks = &results["cases"][file]["attempts"][0]["checks"];
        assert_eq!(checks.as_array().unwrap().len(), 3);
        assert_eq!(checks[1]["name"], "the testsuite can use the GPU");
        assert_contains(
            &checks[1]["failure"]["actual"].to_string(),
            "this HIP is broken",
        );
    }
}

#[test]
fn host_programs_that_do_not_build_are_counted_in_a_warning() {
    let build = |rest| format!("standard_testfile bad.c\nset source $srcdir/$subdir/bad.c\n{rest}");
    let skips = build("build_executable {failed to prepare} $testfile $srcfile");
    let is_silent = build("pass one\ngdb_compile $source $binfile executable quiet");
    let goes_on = build("gdb_compile $source $binfile executable quiet\npass one");
    let files = [
        ("gdb.demo/bad.c", "this is no C"),
        ("gdb.demo/skips.exp", &skips),
        ("gdb.demo/is-silent.exp", &is_silent),
        ("gdb.demo/goes-on.exp", &goes_on),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    let console = lab.run("--tests gdb.demo", 0);
    assert_contains(&console, "a program did not build in 2 .exp files");
    assert_contains(
        &lab.summary(),
        "UNTESTED: gdb.demo/skips.exp: failed to prepare\n",
    );
}

#[test]
fn a_debugger_that_dies_as_it_is_closed_is_red_without_a_core_file() {
    let start = r#"
        clean_restart
        gdb_test_no_output "python import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    "#;
    // The library sends SIGINT before it closes the terminal.
    let dies = format!(
        r#"{start}
        gdb_test_multiple "python import signal as s; s.pthread_sigmask(s.SIG_BLOCK, {{1, 2}}); print(6 * 7, flush=True); s.sigwait({{1, 2}}); os.abort()" wait {{ -re "42\r\n" {{ pass wait }} }}"#
    );
    let is_seen_to_die =
        format!("{start}\nsend_gdb \"python os.abort()\\n\"\ngdb_expect {{ eof {{ pass dead }} }}");
    let files = [
        ("gdb.demo/dies.exp", &*dies),
        ("gdb.demo/is-seen-to-die.exp", &is_seen_to_die),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    lab.run("--tests gdb.demo", 1);
    let summary = lab.summary();
    let mut red = labelled_lines(&summary);
    red.retain(|line| !line.starts_with("PASS"));
    assert_eq!(
        red,
        ["UNRESOLVED: gdb.demo/dies.exp: the debugger ends cleanly"]
    );
}

#[test]
fn a_log_has_a_limit_and_is_not_copied_into_the_events() {
    let script = r#"
        pass one
        set megabyte [string repeat "[string repeat x 1023]\n" 1024]
        while 1 { send_log $megabyte }
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/endless.exp", script)]) else {
        return;
    };
    assert_contains(
        &lab.run("--tests gdb.demo", 1),
        "at most 128 MiB in gdb.log",
    );
    assert_contains(&lab.summary(), "PASS: gdb.demo/endless.exp: one");
    let size = |name| {
        lab.path("out/outputs/gdb.demo/endless.gnu")
            .join(name)
            .metadata()
            .unwrap()
            .len()
    };
    assert_eq!(size("gdb.log"), 128 << 20);
    assert!(size("events.jsonl") < 1 << 20);
}

#[test]
fn a_core_file_of_the_debugger_is_red() {
    let pattern = read("/proc/sys/kernel/core_pattern");
    if pattern.contains(['|', '/']) {
        return report_skip("the kernel writes core files elsewhere");
    }
    let script = r#"
        clean_restart
        pass one
        exec kill -QUIT [exp_pid -i $gdb_spawn_id]
        exec kill -SEGV [exp_pid -i $gdb_spawn_id]
        gdb_expect { eof {} }
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/dumps.exp", script)]) else {
        return;
    };
    lab.run("--tests gdb.demo", 1);
    assert_contains(
        &lab.summary(),
        "UNRESOLVED: gdb.demo/dumps.exp: the debugger leaves no core file",
    );
}

#[test]
fn a_file_that_hangs_keeps_its_results_and_leaves_no_process() {
    let script = "pass one\nexec echo [spawn sleep 600] > ../../../../pid\nafter 600000";
    let Some(lab) = Lab::new(&[("gdb.demo/hangs.exp", script)]) else {
        return;
    };
    lab.run("--tests gdb.demo --case-timeout 5", 1);
    assert_matches(
        &lab.summary(),
        r"hangs.exp: one\nFAIL: gdb.demo/hangs.exp: runtest finishes \(timeout\)",
    );
    assert!(
        !Path::new("/proc")
            .join(read(lab.path("pid")).trim())
            .exists()
    );
}
