//! Makes each case a test of its own, for `cargo test` and nextest. Each runs the real binary.

use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

const BINARY: &str = env!("CARGO_BIN_EXE_rocgdb-tests");

fn main() -> std::process::ExitCode {
    let listed = Command::new(BINARY)
        .arg("list")
        .output()
        .expect("the binary was built");
    assert!(
        listed.status.success(),
        "{}",
        String::from_utf8_lossy(&listed.stderr)
    );
    let listed = String::from_utf8_lossy(&listed.stdout).into_owned();
    let names = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .map(String::from);
    let trials = names.map(|name| Trial::ignorable_test(name.clone(), move || run(&name)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run(name: &str) -> Result<Completion, Failed> {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("cases")
        .join(name);
    let mut command = Command::new(BINARY);
    let result = command
        .args([
            "--suite",
            env!("CARGO_MANIFEST_DIR"),
            "--tests",
            name,
            "--out",
        ])
        .arg(out)
        .output()?;
    let text = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
    let unsupported = text
        .lines()
        .find_map(|line| Some(line.strip_prefix("UNSUPPORTED")?.split_once(" s  ")?.1));
    match unsupported {
        _ if result.status.success() => Ok(Completion::Completed),
        Some(reason) if std::env::var_os("GDBCASES_REQUIRE_TOOLS").is_none() => {
            Ok(Completion::ignored_with(reason))
        }
        _ => Err(text.into()),
    }
}
