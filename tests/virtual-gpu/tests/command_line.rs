//! What `mirage` answers without starting a GPU.

use std::process::{Command, Output};

fn mirage(arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirage"));
    command.args(arguments.split(' ')).output().unwrap()
}

#[test]
fn it_names_itself_as_ours() {
    let output = mirage("--version");
    assert!(output.status.success());
    assert!(output.stdout.starts_with(b"gdbcases virtual GPU "));
}

#[test]
fn cleanup_succeeds() {
    assert!(mirage("cleanup").status.success());
}

#[test]
fn a_wrong_command_line_is_its_own_failure_and_names_the_cause() {
    for (arguments, cause) in [
        ("run --profile mi350x -- true", "not 'mi350x'"),
        ("run --gpus-per-node 0 -- true", "1 to 8, not '0'"),
        ("run --gpus-per-node 9 -- true", "1 to 8, not '9'"),
        ("run --env A=1 -- true", "'--env' is unknown"),
        ("run --profile mi300x --", "needs a command"),
        ("start", "usage"),
    ] {
        let output = mirage(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(86), "{arguments}");
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}
