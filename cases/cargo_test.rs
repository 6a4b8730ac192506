//! Makes each case a test of its own, for `cargo test` and nextest. Each runs the real binary.

#[path = "../tests/support/case_as_test.rs"]
mod case_as_test;

use std::io::Write;
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use case_as_test::{InstaWishes, Outcome};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const BINARY: &str = env!("CARGO_BIN_EXE_rocgdb-tests");
const CACHE_VARIABLE: &str = "GDBCASES_CACHE_DIR";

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
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    report_references().expect("cargo insta's list of references can be written");
    conclusion.exit_code()
}

fn run(name: &str) -> Result<Completion, Failed> {
    let wishes = InstaWishes::read(|variable| std::env::var(variable).ok())?;
    let out = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("cases")
        .join(name);
    let mut binary = Command::new(BINARY);
    binary.arg("--out").arg(&out);
    if std::env::var_os(CACHE_VARIABLE).is_none() {
        // The other tests build the same programs there.
        binary.env(
            CACHE_VARIABLE,
            concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"),
        );
    }
    let must_run = std::env::var_os("GDBCASES_REQUIRE_TOOLS").is_some() && !is_beyond_sim(name)?;
    match case_as_test::run(binary, name, Path::new(CHECKOUT), &out, &wishes)? {
        Outcome::Passed => Ok(Completion::Completed),
        Outcome::Unsupported(reason) if !must_run => Ok(Completion::ignored_with(reason)),
        Outcome::Unsupported(reason) => Err(format!("unsupported: {reason}").into()),
        Outcome::Failed(printed) => Err(printed.into()),
    }
}

/// Whether the manual's table of cases says that it is UNSUPPORTED on `sim`. The case's own needs
/// cannot tell, since a need that it gains by mistake would then excuse it.
fn is_beyond_sim(name: &str) -> std::io::Result<bool> {
    let page = std::fs::read_to_string(Path::new(CHECKOUT).join("docs/cases.md"))?;
    let start = format!("| `{name}` |");
    let row = page.lines().find(|row| row.starts_with(&start));
    let on_sim = row.and_then(|row| row.split(" | ").nth(2));
    Ok(on_sim == Some("UNSUPPORTED"))
}

/// `cargo insta test --unreferenced delete` would delete the baselines of every other target and
/// wave size, and the tests' fixtures. So all count as used, and our own warning names the unused.
fn report_references() -> std::io::Result<()> {
    let Some(list) = std::env::var_os("INSTA_SNAPSHOT_REFERENCES_FILE") else {
        return Ok(());
    };
    let mut lines = String::new();
    for entry in walkdir::WalkDir::new(CHECKOUT).into_iter().flatten() {
        if entry
            .path()
            .extension()
            .is_some_and(|ending| ending == "snap")
        {
            lines += &format!("{}\n", entry.path().display());
        }
    }
    let mut list = std::fs::File::options()
        .create(true)
        .append(true)
        .open(list)?;
    list.write_all(lines.as_bytes())
}
