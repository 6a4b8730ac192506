//! The command lines and variables of the release are still accepted.
//!
//! Each is followed by `--help`, which ends the program once all before it has been parsed.

use std::collections::BTreeSet;

use crate::support::{CHECKOUT, assert_contains, expect_exit, rocgdb_tests, with};

const COMMAND_LINES: &str = include_str!("../fixtures/released-command-lines.txt");

#[track_caller]
fn help_after(arguments: &str, exit_code: i32) -> String {
    let mut command = with(rocgdb_tests(CHECKOUT.as_ref()), arguments);
    expect_exit(command.arg("--help"), exit_code)
}

#[test]
fn released_command_lines_are_accepted() {
    let mut commands = BTreeSet::from([""]);
    let mut global_flags = Vec::new();
    for line in COMMAND_LINES.lines().filter(|line| !line.starts_with('#')) {
        if let Some(flags) = line.strip_prefix("* ") {
            global_flags.push(flags);
            continue;
        }
        help_after(line, 0);
        if !line.starts_with('-') {
            commands.insert(line.split(' ').next().unwrap());
        }
    }
    for command in commands {
        for flags in &global_flags {
            help_after(&format!("{command} {flags}"), 0);
        }
    }
}

#[test]
fn help_does_not_hide_a_refusal() {
    for refused in [
        "--no-such-flag",
        "no-such-command",
        "--target hip",
        "--repeat x",
        "build --force",
        "completions tcsh",
    ] {
        assert_contains(&help_after(refused, 2), "error: ");
    }
}

#[test]
fn released_variables_are_read() {
    let help = help_after("", 0);
    for name in [
        "CACHE_DIR",
        "CACHE_MIB",
        "DEVICES",
        "GDB",
        "TARGET",
        "TIMEOUT_FACTOR",
        "WAVE_SIZE",
    ] {
        assert_contains(&help, &format!("GDBCASES_{name}="));
    }
}
