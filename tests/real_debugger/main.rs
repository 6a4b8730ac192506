//! `rocm` under upstream GDB with amd-dbgapi, and the real HIP runtime.
//!
//! `cargo test` leaves it out; `.ci/amd-stack` builds that debugger and names it in `GDBCASES_GDB`.
//! The tests in this file need no GPU. Each breaks the debugger in one way, which a check must notice.

mod on_waves;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use support::{CHECKOUT, PlantedBug, assert_contains, expect_exit, rocgdb_tests, with};

fn debugger() -> String {
    std::env::var("GDBCASES_GDB").expect("GDBCASES_GDB names a GDB built --with-amd-dbgapi")
}

/// Any GPU of this machine is hidden.
fn on_rocm(dir: &Path, arguments: &str) -> Command {
    let mut command = with(rocgdb_tests(dir), &format!("{arguments} --target rocm"));
    command.env("ROCR_VISIBLE_DEVICES", "");
    command
}

fn is_caught(bug: &str, case: &str, check: &str) {
    let script = format!("{CHECKOUT}/tests/real_debugger/{bug}.py");
    PlantedBug::new(&debugger(), Path::new(&script), case)
        .assert_fails(|dir| on_rocm(dir, ""), check);
}

#[test]
fn a_setting_that_exec_loses_is_caught() {
    for mode in ["same", "new"] {
        let check = format!("follow-exec-mode={mode}: it is on after exec");
        is_caught("exec_forgets", "precise-memory-exec", &check);
    }
}

#[test]
fn a_setting_that_is_not_inherited_is_caught() {
    for (case, check) in [
        ("precise-memory-fork", "it is on in the child"),
        ("precise-memory-multi-inferiors", "the clone has the same"),
    ] {
        is_caught("nothing_is_inherited", case, check);
    }
}

#[test]
fn a_setting_that_all_inferiors_share_is_caught() {
    is_caught(
        "setting_is_global",
        "precise-memory-multi-inferiors",
        "the new inferior has it off",
    );
}

#[test]
fn the_registers_of_another_architecture_are_caught() {
    is_caught(
        "registers_of_the_host",
        "maint-print-registers",
        "the vector registers are listed",
    );
}

#[test]
fn doctor_knows_what_the_debugger_has() {
    let dir = tempfile::tempdir().unwrap();
    let text = expect_exit(on_rocm(dir.path(), "doctor"), 2);
    let (text, _) = text.split_once("\ncuda: ").unwrap();
    assert_contains(text, &format!("{}: GNU gdb", debugger()));
    assert_contains(text, "Python    yes");
    assert_contains(text, "This GDB has waves but no lanes");
    assert_contains(text, "Only cases that need no GPU can run");
}
