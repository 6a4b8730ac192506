//! The health check, and runs that end early.

use gdbcases::{Case, Cx, Gpus, Result};

use crate::fixtures::case;
use crate::lab::Lab;
use crate::support::{assert_contains, assert_lacks};

crate::tests![
    health_says_whose_fault_it_is,
    a_debugger_that_dies_at_every_run_ends_the_run,
    a_debugger_that_hangs_at_every_run_costs_five_timeouts,
    a_sick_gpu_leaves_its_tests_to_the_others,
    a_test_that_made_way_for_a_health_check_keeps_its_failures,
    a_run_ends_at_its_limits,
];

pub const CASES: &[Case] = &[
    case("twice-1", running_twice),
    case("twice-2", running_twice),
    case("twice-3", running_twice),
    case("twice-4", running_twice),
    case("twice-5", running_twice),
    case("crashes-often", crashing_often),
    case("fails-and-waits", failing_and_waiting).gpus(Gpus::None),
];

fn running_twice(cx: &Cx) -> Result<()> {
    for round in ["first", "second"] {
        cx.variant(round, || {
            cx.debug()?.run_to("ready")?;
            cx.check("it is ready", true);
            Ok(())
        });
    }
    Ok(())
}

fn crashing_often(cx: &Cx) -> Result<()> {
    for round in 1..=3 {
        cx.variant(format!("{round}"), || {
            let crash = "python import os; os.kill(os.getpid(), 9)";
            cx.debug()?.command(crash).map(drop)
        });
    }
    cx.variant("last", || {
        cx.debug()?.run_to("ready")?;
        cx.check("it is reached", true);
        Ok(())
    });
    Ok(())
}

fn failing_and_waiting(cx: &Cx) -> Result<()> {
    cx.check("the first step", false);
    loop {
        std::thread::park();
    }
}

/// A lab whose debugger `./sick` runs `script` in a shell before each `run`.
fn with_sick_debugger(script: &str) -> Lab {
    let lab = Lab::new();
    let hook = format!("define hook-run\nshell {script}\nend\n");
    lab.write("hook.gdb", &hook);
    lab.write_debugger(
        "sick",
        r#"SICK_PID=$$ exec gdb -ix "${0%/*}/hook.gdb" "$@""#,
    );
    lab
}

const DIE: &str = "kill -9 $SICK_PID";

fn health_says_whose_fault_it_is() {
    let lab = with_sick_debugger(&format!("[ $ROCR_VISIBLE_DEVICES = 0 ] || {DIE}"));
    let text = lab.run("health --devices 2 --gdb ./sick", 1);
    assert_contains(&text, "GPU 0 (CPU simulator) is healthy");
    assert_contains(&text, "the debugger is at fault: on GPU 1, it fails");
    assert_contains(&text, "FAIL: stop in the kernel: run");

    // The target's own debugger is the first `gdb` on the search path.
    let gdb = which::which("gdb").unwrap();
    let wrapper = format!(
        "exec {} -iex 'set exec-wrapper false' \"$@\"",
        gdb.display()
    );
    crate::support::write_script(lab.path("bin/gdb"), &wrapper);
    let path = std::env::var("PATH").unwrap();
    let mut health = lab.command("health --gdb ./sick");
    health.env("PATH", format!("{}:{path}", lab.path("bin").display()));
    let text = crate::support::expect_exit(health, 2);
    assert_contains(&text, "the machine is at fault");
    assert_contains(&text, "bin/gdb fails the health check too");
}

fn a_debugger_that_dies_at_every_run_ends_the_run() {
    let lab = with_sick_debugger(DIE);
    let run = "--filter twice- --devices 1 -j1 --gdb ./sick";
    assert_contains(
        &lab.run(run, 1),
        "The run stopped: the debugger is at fault",
    );
    assert_contains(&lab.sum(), "not run (the run stopped: the debugger fails");
    assert_eq!(lab.results()["at_fault"], "debugger");
    assert_lacks(&lab.run(&format!("{run} --keep-going"), 1), "stopped");
    assert_eq!(lab.sum().matches("\nFAIL: ").count(), 10);
}

fn a_debugger_that_hangs_at_every_run_costs_five_timeouts() {
    let lab = with_sick_debugger("sleep 600");
    let run = "--filter twice- --devices 1 -j4 --gdb ./sick --default-timeout 3";
    assert_contains(&lab.run(run, 1), "is at fault: on GPU 0");
    // The fifth is that of the health check.
    let timeouts = lab
        .read("out/results.json")
        .matches(r#""remark": "timeout""#)
        .count();
    assert!((3..=4).contains(&timeouts), "{timeouts}");
}

fn a_sick_gpu_leaves_its_tests_to_the_others() {
    let lab = with_sick_debugger(&format!("[ $ROCR_VISIBLE_DEVICES = 1 ] || {DIE}"));
    let text = lab.run("--filter twice- --devices 2 -j1 --gdb ./sick", 1);
    assert_contains(&text, "warning: the debugger is at fault: on GPU 0");
    assert_contains(&text, "3 passed, 2 failed");
}

fn a_test_that_made_way_for_a_health_check_keeps_its_failures() {
    let lab = Lab::new();
    assert_lacks(&lab.run("--tests crashes-often --devices 1", 1), "at fault");
    assert_contains(&lab.sum(), "PASS: gdb.rocm/crashes-often.exp: last: it is");
    assert!(lab.path("out/outputs/health-0/gdb.log").exists());
}

fn a_run_ends_at_its_limits() {
    let lab = Lab::new();
    lab.write("fail", "");
    let both = "--tests a-pass z-pass -j1 --max-failures";
    assert_contains(&lab.run(&format!("{both} 1"), 1), "1 failed, 1 not run");
    assert_lacks(&lab.run(&format!("{both} 2"), 1), "stopped");

    let text = lab.run("--tests fails-and-waits --run-timeout 5", 1);
    assert_contains(&text, "The run stopped: it reached --run-timeout");
    assert_contains(&text, "the first step");
    assert_contains(&lab.sum(), "the case ends (the run stopped)");
}
