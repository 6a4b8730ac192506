//! `sim` runs ordinary HIP, through `rocgdb-tests debug`. Each expected value is worked out from
//! the program, as its comment shows.

mod support;

use std::process::Command;

use support::{
    CHECKOUT, assert_contains, assert_lacks, assert_matches, expect_exit, on_terminal,
    optional_tool, rocgdb_tests, with, write,
};

fn debug(arguments: &str) -> Command {
    with(
        rocgdb_tests(CHECKOUT.as_ref()),
        &format!("debug {arguments}"),
    )
}

/// Runs the program to its end at both wave sizes, with each compiler that is there.
fn prints(sources: &str, expected: &str) {
    for compiler in ["g++", "clang++"].into_iter().filter_map(optional_tool) {
        for size in [32, 64] {
            let mut command = debug(&format!(
                "{sources} --wave-size {size} --compile-flags='-Wall -Wextra -Werror' -- -batch -ex run"
            ));
            let text = expect_exit(command.env("GDBCASES_CXX", &compiler), 0);
            assert_contains(&text, expected);
            assert_contains(&text, "exited normally");
        }
    }
}

#[test]
fn memory_streams_events_and_devices() {
    // 1, 4 and 0, times 0.5, plus 5.
    let expected = "scaled 5.5 7 5\ndevices 2, hipErrorNotReady\nordered 12, timed 1\n\
                    refused hipErrorInvalidConfiguration hipErrorInvalidDevice hipErrorInvalidValue\n";
    prints("tests/programs/host-api.cpp", expected);
}

#[test]
fn shared_memory_atomics_and_cross_lane_operations() {
    // 12799 * 12800 / 2. 34 of 0..100 divide by 3; 57 * 7 % 100 is 99. 16 + ... + 31 is 376;
    // lane 5 reads lanes 3, 4 and 3; lanes 1, 3, 5 and 7 vote.
    prints(
        "tests/programs/cooperation.cpp",
        "sum 81913600\ncounts 34 99 9 1\nlanes 376 45 403 0xaa 10\n",
    );
}

#[test]
fn launches_grids_templates_printf_and_several_sources() {
    // 4 x 3 x 2 items: 2 * (6 * 6 + 8 * 30 + 12 * 100). 3 x 4 items: 4 * 3 + 3 * 60. 210 * 2.
    let expected = "lane 0 has 1 2.5 1 3.0 7\nlane 1 has 1 2.5 1 3.0 7\nlane 0 has 3 0.5 0 4.0 4\ntotals 2952 192 420, \"k<<<1, 1>>>()\"\n";
    prints(
        "tests/programs/launches.cpp tests/programs/launches-second.cpp -DSTEP=2",
        expected,
    );
}

#[test]
fn a_failed_assert_selects_its_lane() {
    let text = expect_exit(
        debug("tests/programs/faults.cpp -- -batch -ex run -ex bt"),
        0,
    );
    assert_contains(&text, "Assertion `threadIdx.x != 3' failed");
    assert_matches(
        &text,
        r"(?s)SIGABRT.*, lane 3 \(AMDGPU Lane .*#0  fail \(\) at [^\n]*faults.cpp:17\n[^#]",
    );
}

#[test]
fn a_stack_overflow_is_named() {
    let text = expect_exit(
        debug("tests/programs/faults.cpp -DOVERFLOW -- -batch -ex run -ex continue"),
        0,
    );
    assert_matches(&text, r"(?s)SIGSEGV.*, lane 3 .*recurse");
    assert_contains(&text, "sim: stack overflow in lane 3 of wave (0,0,0)/0");
}

#[test]
fn what_it_lacks_is_refused_by_name() {
    let dir = tempfile::tempdir().unwrap();
    let refusals = [
        (
            "#include <hip/hip_runtime.h>\nint main() { hipGraphLaunch(0, 0); }",
            "hipGraphLaunch",
        ),
        (
            "#include <hip/hip_cooperative_groups.h>\nint main() {}",
            "hip/hip_cooperative_groups.h",
        ),
    ];
    for (source, name) in refusals {
        write(dir.path().join("a.cpp"), source);
        assert_contains(
            &expect_exit(with(rocgdb_tests(dir.path()), "debug a.cpp -- -batch"), 1),
            name,
        );
    }
    for arguments in [
        "debug programs/simple.cpp -O2",
        "--filter simple --optimization -O1",
    ] {
        assert_contains(
            &expect_exit(with(rocgdb_tests(CHECKOUT.as_ref()), arguments), 2),
            "sim cannot run optimised code",
        );
    }
}

#[test]
fn a_missing_tool_is_named_with_its_package() {
    let dir = tempfile::tempdir().unwrap();
    let run = || {
        expect_exit(
            with(rocgdb_tests(dir.path()), "--filter simple").env("PATH", dir.path()),
            2,
        )
    };
    assert_contains(&run(), "sudo apt-get install g++");
    std::os::unix::fs::symlink(
        which::which("g++").or(which::which("clang++")).unwrap(),
        dir.path().join("g++"),
    )
    .unwrap();
    assert_contains(&run(), "sudo apt-get install gdb");
}

#[test]
fn the_lane_table_has_rocgdbs_columns() {
    let text = expect_exit(
        debug(
            "programs/lane-execution.cpp -- -batch -ex 'break inner if value == 24' -ex run -ex 'info lanes 9-11'",
        ),
        0,
    );
    let table = "  Id   State Target Id                              Frame \n  \
                 9    A     AMDGPU Lane 1:1:1:1/9 (0,0,0)[9,0,0]   inner (value=20) at FILE:8\n  \
                 10   I     AMDGPU Lane 1:1:1:1/10 (0,0,0)[10,0,0] (inactive)\n\
                 * 11   A     AMDGPU Lane 1:1:1:1/11 (0,0,0)[11,0,0] inner (value=24) at FILE:8\n";
    assert_contains(
        &text,
        &table.replace("FILE", &format!("{CHECKOUT}/programs/lane-execution.cpp")),
    );
    assert_contains(
        &text,
        "\"kernel\" hit Breakpoint 1, with lane 11, inner (value=24)",
    );
}

#[test]
fn looking_at_lanes_and_calling_functions_leaves_the_result_whole() {
    let commands = "-ex 'break inner' -ex run -ex 'lane apply all -all -s backtrace' -ex 'lane 2' -ex delete -ex 'print inner(1)' \
                    -ex 'lane 7' -ex finish -ex 'lane 9' -ex 'print value' -ex 'lane 40' -ex continue";
    let text = expect_exit(
        debug(&format!("programs/lane-execution.cpp -- -batch {commands}")),
        0,
    );
    assert_matches(
        &text,
        r"(?s)\$1 = 101\n.*Value returned is \$2 = 116\n.*#0  \S+ in outer \(value=20\)|(?s)\$1 = 101\n.*\$2 = 116\n.*#0  outer \(value=20\)",
    );
    assert_contains(&text, "exited normally");
    assert_lacks(&text, "Python Exception");
}

#[test]
fn a_person_can_use_the_debugger() {
    let mut user = on_terminal(debug("programs/spin.cpp"));
    user.exp_string("(gdb) ").unwrap();
    user.send_line("run").unwrap();
    user.exp_string("the kernel is spinning").unwrap();
    user.send_control('c').unwrap();
    user.exp_regex(r"(?s)SIGINT.*\(gdb\) ").unwrap();
    user.send_line("info threads").unwrap();
    user.exp_string("AMDGPU Wave 1:1:1:1 (0,0,0)/0").unwrap();
    user.send_line("with confirm off -- quit").unwrap();
    user.exp_eof().unwrap();
}
