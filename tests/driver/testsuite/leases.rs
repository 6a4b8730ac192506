//! When a file holds a GPU.

use super::lab::{BUILD_KERNEL, Lab};
use crate::support::{assert_contains, read, write, write_script};

const KERNEL: &str = "#include <hip/hip_runtime.h>
__global__ void kernel() {}
int main() { kernel<<<1, 1>>>(); return hipDeviceSynchronize(); }
";

#[test]
fn a_host_test_leases_a_gpu_on_the_hip_board() {
    let Some(lab) = Lab::new(&[("gdb.demo/host.exp", "exec true\npass one")]) else {
        return;
    };
    let boards = lab.path("testsuite/boards");
    std::fs::remove_file(&boards).unwrap();
    write(boards.join("hip.exp"), "load_generic_config unix");
    for (flags, is_leased) in [
        ("--target_board=hip", true),
        ("--target_board hip/-O1", true),
        ("--target_board=unix BOARD=hip", false),
    ] {
        lab.run(&format!("--tests gdb.demo --runtestflags='{flags}'"), 0);
        let events = read(lab.path("out/outputs/gdb.demo/host.gnu/events.jsonl"));
        assert_eq!(events.contains("lease_acquired"), is_leased, "{flags}");
    }
}

#[test]
fn a_program_keeps_the_lease_however_it_was_started() {
    let script = |start| {
        format!(
            "{BUILD_KERNEL}\n{start}\ngdb_can_simple_compile probe {{int x;}}\npass one\nexec true"
        )
    };
    let files = [
        (
            "gdb.rocm/x-background.exp",
            &*script("exec tail -f /dev/null &"),
        ),
        ("gdb.rocm/x-pipe.exp", &script("open {|cat} r+")),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    lab.run("--tests gdb.rocm/x-*.exp", 0);
    for name in ["background", "pipe"] {
        let events = read(lab.path(&format!("out/outputs/gdb.rocm/x-{name}.gnu/events.jsonl")));
        assert_eq!(events.matches("lease_acquired").count(), 1, "{name}");
        assert!(
            events.find("lease_acquired") < events.find("PASS"),
            "{name}"
        );
    }
}

#[test]
fn a_gpu_is_held_for_debugging_and_not_for_compiling() {
    let script = format!(
        r#"{BUILD_KERNEL}
        foreach_with_prefix round {{1 2}} {{
            build
            clean_restart $testfile
            gdb_test "show environment ROCR_VISIBLE_DEVICES" " = 1"
            gdb_breakpoint kernel
            gdb_test run "hit Breakpoint 1, with lane 0, kernel .*"
            gdb_exit
        }}"#
    );
    let files = [
        ("gdb.rocm/unported.exp", &*script),
        ("gdb.rocm/kernel.cpp", KERNEL),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    // Another runner has the first GPU.
    write(lab.path("locks/gpu-sim-0"), "");
    let taken = std::fs::File::open(lab.path("locks/gpu-sim-0")).unwrap();
    taken.lock().unwrap();
    assert_contains(&lab.run("--devices 2 --tests unported", 0), "4 PASS");

    let events = read(lab.path("out/outputs/gdb.rocm/unported.gnu/events.jsonl"));
    let step = regex::Regex::new(r#"(?m)^\{?"(built|lease_acquired|lease_released)""#).unwrap();
    let steps: Vec<String> = step
        .captures_iter(&events)
        .map(|found| found[1].into())
        .collect();
    assert_eq!(
        steps,
        ["built", "lease_acquired", "lease_released"].repeat(2)
    );
    assert_contains(&events, r#""cached":true"#);
}

#[test]
fn a_file_that_keeps_timing_out_makes_way_for_the_health_check() {
    let script = format!(
        r#"{BUILD_KERNEL}
        build
        clean_restart $testfile
        foreach round {{1 2 3 4}} {{ fail "$round (timeout)" }}
        sleep 600"#
    );
    let files = [
        ("gdb.rocm/hangs.exp", &*script),
        ("gdb.rocm/hangs-too.exp", &*script),
        ("gdb.rocm/kernel.cpp", KERNEL),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    let gdb = which::which("gdb").unwrap();
    let wrapper = format!(
        "exec {} -iex 'set exec-wrapper false' \"$@\"",
        gdb.display()
    );
    write_script(lab.path("sick"), &wrapper);
    let text = lab.run("--devices 1 -j1 --gdb ./sick --tests hangs hangs-too", 1);
    assert_contains(&text, "The run stopped: the debugger is at fault");
    assert_eq!(lab.summary().matches(".exp: 4 (timeout)").count(), 1);
    assert_contains(&lab.summary(), ".exp: not run (the run stopped");
}
