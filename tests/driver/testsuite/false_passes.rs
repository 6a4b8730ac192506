//! What `runtest` takes for a success, and we do not.

use std::path::Path;
use std::process::Command;

use super::lab::{BUILD_KERNEL, Lab, labelled_lines};
use crate::support::{assert_contains, assert_matches, expect_exit, read, report_skip, write};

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
fn a_broken_gpu_probe_is_red_whatever_its_name() {
    let script = "
        unsupported {require failed: allow_omp_offload_tests}
        unsupported {require failed: have_kernels (failed to compile a kernel)}
        unsupported {require failed: allow_hip_tests (remote debugging)}
        unsupported {require failed: hip_devices_support_debug_multi_process}
        unsupported {require failed: allow_python_tests}
    ";
    let Some(lab) = Lab::new(&[("gdb.rocm/probed.exp", script)]) else {
        return;
    };
    // Debian 12's library is older than the `allow_` procs.
    let library = lab.path("testsuite/lib");
    let real = library.canonicalize().unwrap();
    std::fs::remove_file(&library).unwrap();
    expect_exit(Command::new("cp").arg("-r").arg(real).arg(&library), 0);
    let text = read(library.join("gdb.exp")) + "\nproc allow_python_tests {} { return 0 }\n";
    write(library.join("gdb.exp"), &text);

    lab.run("--tests probed", 1);
    let summary = lab.summary();
    let red = "\nUNRESOLVED: gdb.rocm/probed.exp: the testsuite can use the GPU";
    assert_contains(&summary, &format!("allow_omp_offload_tests{red}"));
    assert_contains(&summary, &format!("a kernel){red}"));
    assert_eq!(summary.matches(red).count(), 2);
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
