//! What the integration tests share.

// Each test binary uses its own part of this.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const ROCGDB_TESTS: &str = env!("CARGO_BIN_EXE_rocgdb-tests");

/// Passes `found` on. When it is `None` the test is skipped aloud, or fails if
/// `GDBCASES_REQUIRE_TOOLS` is set.
pub fn optional<T>(found: Option<T>, missing: &str) -> Option<T> {
    if found.is_none() {
        assert!(std::env::var_os("GDBCASES_REQUIRE_TOOLS").is_none(), "this test may not be skipped, but {missing}");
        let thread = std::thread::current();
        // Written past the test harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "SKIPPED {}: {missing}", thread.name().unwrap_or("a test"));
    }
    found
}

/// An optional program on `PATH`.
pub fn optional_tool(name: &str) -> Option<PathBuf> {
    optional(which::which(name).ok(), &format!("{name} is not installed"))
}

/// The compile cache that all tests share, so that each program is built once.
pub fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// `program`, which has the command line of `rocgdb-tests`, set to run on `sim` in `dir`.
pub fn on_sim(program: impl AsRef<Path>, dir: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(dir).env("GDBCASES_TARGET", "sim").env("GDBCASES_CACHE_DIR", shared_cache());
    command
}

/// `rocgdb-tests`, set to run on `sim` in `dir`.
pub fn rocgdb_tests(dir: &Path) -> Command {
    on_sim(ROCGDB_TESTS, dir)
}

/// Runs `command`, asserts its exit code, and returns its standard output and error.
#[track_caller]
pub fn expect_exit(command: &mut Command, code: i32) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert_eq!(status.code(), Some(code), "{command:?}\n{text}");
    text
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
