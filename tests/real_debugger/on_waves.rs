//! The cases and the driver on the virtual GPU, whose `mirage` is on the `PATH`.

use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::{
    CHECKOUT, PlantedBug, ROCGDB_TESTS, assert_contains, assert_lacks, expect_exit, read, results,
    with, write, write_script,
};

/// These cases are about the host alone.
const NEED_NO_WAVE: &[&str] = &[
    "maint-print-registers",
    "precise-memory-exec",
    "precise-memory-fork",
    "precise-memory-multi-inferiors",
];

/// The driver inside one virtual machine with two GPUs.
fn driver_in_machine() -> Command {
    let mut command = with(
        Command::new("mirage"),
        "run --profile mi300x --gpus-per-node 2 --",
    );
    command.arg(ROCGDB_TESTS);
    command
}

/// Runs the checkout's suite there, with its reports in `dir/out`.
fn on_virtual_gpus(dir: &Path, arguments: &str) -> Command {
    on_rocm(driver_in_machine(), dir, arguments)
}

fn on_rocm(mut command: Command, dir: &Path, arguments: &str) -> Command {
    command.current_dir(dir).env_remove("HCC_AMDGPU_TARGET");
    let usual = format!("--target rocm --suite '{CHECKOUT}' --out out");
    with(command, &format!("{usual} {arguments}"))
}

/// The checks of a run that passed, as `CASE: CHECK`, and the cases that passed as a whole.
fn passes(out: &Path) -> (Vec<String>, Vec<String>) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (mut checks, mut cases) = (Vec::new(), Vec::new());
    for case in results(out)["cases"].as_array().unwrap() {
        let name = text(&case["name"]);
        for check in case["attempts"][0]["checks"].as_array().unwrap() {
            if check["verdict"] == "PASS" {
                checks.push(format!("{name}: {}", text(&check["name"])));
            }
        }
        if case["status"] == "passed" {
            cases.push(name);
        }
    }
    (checks, cases)
}

#[test]
fn no_check_on_waves_passes_when_nothing_is_dispatched() {
    let dir = tempfile::tempdir().unwrap();
    let source = format!("{CHECKOUT}/tests/real_debugger/no_dispatch.c");
    let library = dir.path().join("no_dispatch.so");
    let mut compiler = with(Command::new("cc"), "-shared -fPIC -o");
    expect_exit(compiler.arg(&library).arg(source), 0);
    // Much of this run is spent waiting for waves that never come.
    let mut run = on_virtual_gpus(dir.path(), "--keep-going --default-timeout 10");
    expect_exit(run.env("LD_PRELOAD", &library), 1);

    let out = dir.path().join("out");
    assert_contains(&read(out.join("gdb.log")), ", main () at ");
    let (checks, mut cases) = passes(&out);
    cases.retain(|case| !NEED_NO_WAVE.contains(&case.as_str()));
    // Only a check's own name counts, since a prefix may speak of a kernel that comes later.
    let is_on_waves = Regex::new(r"\b(waves?|lanes?|kernel|dispatch)\b[^:]*$").unwrap();
    let mut faults = Vec::from_iter(checks.iter().filter(|check| is_on_waves.is_match(check)));
    faults.extend(&cases);
    assert!(faults.is_empty(), "these pass with no wave: {faults:#?}");
}

/// Upstream GDB fails the check, so nothing else here shows that a debugger can pass it.
#[test]
fn a_debugger_that_holds_new_waves_passes_program_execution() {
    let dir = tempfile::tempdir().unwrap();
    let script = format!("{CHECKOUT}/tests/real_debugger/holds_new_waves.py");
    let wrapper = format!("exec '{}' -x '{script}' \"$@\"", crate::debugger());
    write_script(dir.path().join("gdb"), &wrapper);
    let arguments = "--gdb ./gdb --no-xfail --tests program-execution";
    expect_exit(on_virtual_gpus(dir.path(), arguments), 0);
    let sum = read(dir.path().join("out/gdb.sum"));
    assert_contains(&sum, "locked: the wave starts once it may\n");
}

#[test]
fn each_emulated_case_gets_gpus_of_its_own() {
    let dir = tempfile::tempdir().unwrap();
    let arguments = "--emulate mi300x --emulated-gpus 2 --tests simple multi-gpu-peer";
    let text = expect_exit(
        on_rocm(Command::new(ROCGDB_TESTS), dir.path(), arguments),
        0,
    );
    assert_contains(&text, "emulated mi300x by gdbcases virtual GPU");
    assert_eq!(passes(&dir.path().join("out")).1.len(), 2, "{text}");
}

#[test]
fn an_instruction_that_the_emulator_lacks_is_no_result_of_the_debuggers() {
    let dir = tempfile::tempdir().unwrap();
    let header = dir.path().join("strange-nap.h");
    write(
        &header,
        "#define __builtin_amdgcn_s_sleep(time) asm volatile(\"s_ttracedata\")\n",
    );
    let arguments = format!(
        "--emulate mi300x --tests interrupt-twice '--compile-flags=-include {}'",
        header.display()
    );
    let text = expect_exit(
        on_rocm(Command::new(ROCGDB_TESTS), dir.path(), &arguments),
        1,
    );
    assert_contains(&text, "is not modelled");
    let sum = read(dir.path().join("out/gdb.sum"));
    assert_contains(&sum, "\nUNRESOLVED: ");
    assert_lacks(&sum, "\nFAIL: ");
}

/// The cases that `sim` cannot run can fail too: a script breaks the debugger, and a check notices.
mod planted_bugs {
    use super::*;

    fn is_caught(bug: &str, case: &str, check: &str) {
        let script = format!("{CHECKOUT}/tests/real_debugger/{bug}.py");
        let driver_in = |dir: &Path| {
            let mut command = with(driver_in_machine(), "--target rocm");
            command.current_dir(dir).env_remove("HCC_AMDGPU_TARGET");
            command
        };
        PlantedBug::new(&crate::debugger(), Path::new(&script), case)
            .assert_fails(driver_in, check);
    }

    macro_rules! bugs {
        ($($test:ident: $bug:literal, $check:literal;)*) => {
            $(#[test]
            fn $test() {
                is_caught($bug, &stringify!($test).replace('_', "-"), $check);
            })*
        };
    }

    // Each test is named after its case.
    bugs! {
        addr_bp_gpu_no_deb_info: "address_breakpoints_are_dead", "the breakpoint is hit";
        alu_exceptions: "exceptions_are_not_reported", "overflow: a step gives SIGFPE";
        code_object_load_while_breakpoint_hit: "conditions_are_never_tried", "the condition was tried meanwhile";
        continue_over_kernel_exit: "dead_waves_come_back", "no dead wave comes back";
        displaced_stepping: "steps_are_never_displaced", "displaced: move: the step obeys the setting";
        illegal_insn_sigill: "exceptions_are_not_reported", "it gives SIGILL";
        info_sharedlibrary: "code_objects_are_not_listed", "from a wave: the program's code object";
        precise_memory: "memory_is_never_precise", "the pc is exact";
        precise_memory_warning_sigsegv: "memory_is_always_precise", "setting off: it warns";
        precise_memory_warning_watchpoint: "memory_is_always_precise", "it warns";
        register_watchpoint: "software_watchpoints_are_late", "it stops right after the change";
        resume_exception: "exceptions_are_dropped", "the wave does not come to its trap";
        step_over_kernel_exit: "exited_wave_is_deselected", "it stays selected, under its name";
    }
}
