//! `sim` runs ordinary HIP, through `rocgdb-tests debug`. Each expected value is worked out from
//! the program, as its comment shows.

use std::process::Command;

use crate::support::{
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
fn a_launch_through_hips_template() {
    prints("tests/programs/launch-template.cpp", "product 42\n");
}

#[test]
fn a_wave_that_waits_in_an_inlined_function_is_listed() {
    let commands = "-ex 'break arrive_late' -ex run -ex 'info threads'";
    let arguments = format!("tests/programs/inlined-wait.cpp -- -batch {commands}");
    let text = expect_exit(debug(&arguments), 0);
    assert_matches(&text, r#"(AMDGPU Wave .* "two_groups" .*\n.*){2}"#);
}

#[test]
fn the_everyday_calls_give_the_right_values() {
    for side in ["host", "device"] {
        let source = format!("tests/programs/everyday-{side}.cpp");
        // Anything that is wrong would be printed between these two lines.
        prints(&source, &format!("checking\nchecked the {side}\n"));
    }
}

#[test]
fn the_everyday_calls_are_hips_own() {
    let Some(hipcc) = optional_tool("hipcc") else {
        return;
    };
    for side in ["host", "device"] {
        let arguments = format!(
            "--offload-arch=gfx90a --cuda-{side}-only -std=c++17 -fsyntax-only tests/programs/everyday-{side}.cpp"
        );
        expect_exit(
            with(Command::new(&hipcc), &arguments).current_dir(CHECKOUT),
            0,
        );
    }
}

/// The session of `commands` on one kernel of `mishaps.cpp`.
fn mishap(kernel: &str, commands: &str) -> String {
    let arguments =
        format!("tests/programs/mishaps.cpp -- -batch -ex 'set args {kernel}' {commands}");
    expect_exit(debug(&arguments), 0)
}

#[test]
fn a_fault_after_a_call_is_shown_on_its_own_line_in_every_lane() {
    let faults = [
        ("asserts", "SIGABRT", r"#0  asserts \(\) at \S+:13"),
        ("stores", "SIGSEGV", r"#0  \S+ in stores \(\S+\) at \S+:19"),
        (
            "jumps",
            "SIGSEGV",
            r"#0  0x0+ in \?\? \(\)\n#1  \S+ in jumps \(nowhere=0x0\) at \S+:25",
        ),
    ];
    for (kernel, signal, backtrace) in faults {
        let commands = format!(
            "-ex run -ex bt -ex 'frame function {kernel}' -ex 'print item' -ex 'lane apply 2 4 -q print item'"
        );
        let text = mishap(kernel, &commands);
        assert_matches(&text, &format!(r"(?s){signal}.*, lane 3 \(AMDGPU Lane "));
        assert_matches(&text, &format!(r"\n{backtrace}\n#\d .*\n\d+\t"));
        assert_contains(&text, "$1 = 13\n$2 = 12\n$3 = 14\n");
    }
}

#[test]
fn the_first_wave_to_stop_finds_the_others_of_its_group_there() {
    let text = mishap(
        "drifts",
        "-ex 'tbreak -qualified arrive' -ex run -ex 'info threads'",
    );
    assert_matches(&text, r#"(AMDGPU Wave .* "drifts" +arrive \(.*\n.*){4}"#);
}

#[test]
fn a_qualified_breakpoint_tries_its_condition_on_each_lane() {
    let commands = "-ex 'tbreak -qualified twice if threadIdx.x == 70' -ex run \
                    -ex 'break -qualified arrive if item == 130 || item == 131' -ex continue";
    let text = mishap("drifts", commands);
    assert_contains(&text, "Temporary breakpoint 1, with lane 6, twice (x=0)");
    assert_contains(&text, "Breakpoint 2, with lanes [2-3], arrive (item=130)");
}

#[test]
fn many_naps_end_and_freeing_trips_no_watchpoint() {
    let commands =
        "-ex 'break finish_kernels' -ex run -ex finish -ex 'watch -l *place' -ex continue";
    let text = mishap("naps", commands);
    assert_contains(&text, "exited normally");
    assert_lacks(&text, "New value");
}

#[test]
fn the_host_has_a_second_thread_once_the_runtime_starts() {
    let text = mishap("none", "-ex 'break finish_kernels' -ex run");
    assert_contains(&text, "Thread 1 \"mishaps\" hit Breakpoint 1");
}

#[test]
fn a_program_ends_while_the_runtimes_threads_are_held() {
    let commands = "-ex 'break finish_kernels' -ex run -ex 'set scheduler-locking on' \
                    -ex 'break _exit' -ex continue";
    assert_contains(&mishap("none", commands), "hit Breakpoint 2");
}

#[test]
fn threads_are_listed_after_another_wave_cuts_a_finish_short() {
    let commands = "-ex 'break arrive if item % 64 == 3' -ex run -ex finish -ex 'info threads'";
    let text = mishap("drifts", commands);
    assert_matches(&text, r"(?s)hit Breakpoint 1.*hit Breakpoint 1.*Target Id");
    assert_lacks(&text, "<error");
}

#[test]
fn a_wave_that_is_caught_in_a_return_has_its_kernel_on_every_lane() {
    let look = "-ex 'thread apply all -s lane apply 0 1 7 backtrace -1' -ex continue ";
    let commands = format!("-ex 'break arrive' -ex run {}", look.repeat(30));
    let text = mishap("overtakes", &commands);
    let outermost = regex::Regex::new(r"(?m)^#\d+ .*overtakes \(is_done=0x").unwrap();
    assert_eq!(outermost.find_iter(&text).count(), 30 * 2 * 3, "{text}");
}

#[test]
fn leaving_an_inferior_that_has_exited_announces_only_the_thread() {
    let commands = "-ex 'break finish_kernels' -ex run -ex clone-inferior -ex 'inferior 2' -ex delete \
                    -ex 'run none' -ex 'echo leaving\\n' -ex 'thread 1.1'";
    let text = mishap("none", commands);
    assert_contains(
        &text,
        "exited normally]\nleaving\n[Switching to thread 1.1 ",
    );
}

#[test]
fn a_build_without_debug_information_is_unsupported() {
    let text = expect_exit(
        debug("programs/simple.cpp --compile-flags=-g0 -- -batch"),
        2,
    );
    assert_contains(&text, "sim needs debug information");
}

#[test]
fn a_stack_overflow_is_named() {
    let text = expect_exit(
        debug("tests/programs/overflow.cpp -- -batch -ex run -ex continue"),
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
            "int main() { hipGraphLaunch(0, 0); hipDeviceProp_t().luid; }",
            "hipGraphLaunch, hipDeviceProp_t::luid",
        ),
        ("#include <hip/hip_fp16.h>", "<hip/hip_fp16.h>"),
        (
            "__global__ void k() { asm(\"s_nop 0\"); }\nint main() {}",
            "AMD's assembly language",
        ),
    ];
    for (code, missing) in refusals {
        let source = format!("#include <hip/hip_runtime.h>\n{code}\n");
        write(dir.path().join("a.cpp"), &source);
        assert_contains(
            &expect_exit(with(rocgdb_tests(dir.path()), "debug a.cpp -- -batch"), 1),
            &format!("error: sim does not have {missing}"),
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
