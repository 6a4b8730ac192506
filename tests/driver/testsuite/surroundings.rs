//! A file sees what it would see under `make check`.

use super::lab::Lab;
use crate::support::{assert_contains, expect_exit, files_in, write, write_script};

#[test]
fn the_callers_variables_and_boards_reach_a_file() {
    let script = r#"pass "$env(SITE_SETTING) on [target_info name], [info exists env(ROCM_PATH)] $env(READ1)""#;
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", script)]) else {
        return;
    };
    write(lab.path("boards/site.exp"), "load_generic_config unix");
    let boards = lab.path("boards");
    let configuration = format!(
        "lappend boards_dir {}\nset target_list site",
        boards.display()
    );
    write(lab.path("global.exp"), &configuration);
    let mut command = lab.command("--toolchain gnu --tests gdb.demo --check-type check-read1");
    command.env("DEJAGNU", lab.path("global.exp"));
    command.env("SITE_SETTING", "mine").env("ROCM_PATH", "/");
    expect_exit(command, 0);
    assert_contains(&lab.summary(), "Running target site\n");
    assert_contains(&lab.summary(), "a.exp: mine on site, 0 1\n");
}

#[test]
fn the_tools_of_the_debuggers_build_tree_are_found_and_the_tree_is_left_alone() {
    let script = r#"
        load_lib gdbserver-support.exp
        gdb_assert {[string equal [exec [find_gdbserver]] own]} gdbserver
        gdb_assert {[file exists [standard_output_file ../../../../../gdb/jit-reader.h]]} header
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", script)]) else {
        return;
    };
    write_script(lab.path("build/gdb/gdb"), r#"exec gdb "$@""#);
    write_script(lab.path("build/gdbserver/gdbserver"), "echo own");
    write(lab.path("build/gdb/jit-reader.h"), "");
    write(lab.path("build/gdb/testsuite/site.exp"), "error {not ours}");
    let before = files_in(lab.path("build"));
    let board = "--runtestflags=--target_board=native-gdbserver";
    let console = lab.run(&format!("--gdb build/gdb/gdb --tests gdb.demo {board}"), 0);
    assert_contains(&console, "2 PASS");
    assert_eq!(files_in(lab.path("build")), before);
    let mut left = walkdir::WalkDir::new(lab.path("out")).into_iter();
    assert!(!left.any(|entry| entry.unwrap().path_is_symlink()));
}

#[test]
fn a_run_of_core_file_tests_that_found_no_core_is_not_green() {
    let script = "pass started\nuntested {no core file was made}";
    let Some(lab) = Lab::new(&[("gdb.rocm/runtime-core-attached.exp", script)]) else {
        return;
    };
    assert_contains(&lab.run("--gpu-corefile-tests", 2), "no core file appears");
}
