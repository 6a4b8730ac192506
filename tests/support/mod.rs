//! What the integration tests share.

// Each test binary uses its own part of this.
#![allow(dead_code, unused_imports)]

pub mod dejagnu;
mod optional;
mod planted_bug;

pub use optional::{optional, report_skip};
pub use planted_bug::PlantedBug;

use std::borrow::BorrowMut;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
pub const ROCGDB_TESTS: &str = env!("CARGO_BIN_EXE_rocgdb-tests");

/// An optional program on `PATH`.
pub fn optional_tool(name: &str) -> Option<PathBuf> {
    optional(which::which(name).ok(), &format!("{name} is not installed"))
}

/// The root of GDB's source, which is optional too.
pub fn gdb_source() -> Option<PathBuf> {
    optional(
        dejagnu::unpack(Path::new(env!("CARGO_TARGET_TMPDIR"))),
        "Debian's gdb-source is not installed",
    )
}

/// Waits for something that another process does and gives no sign of.
#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The compile cache that all tests share, so that each program is built once.
pub fn shared_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// `program`, which has the command line of `rocgdb-tests`, set to run on `sim` in `dir`.
pub fn on_sim(program: impl AsRef<Path>, dir: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .current_dir(dir)
        .env("GDBCASES_TARGET", "sim")
        .env("GDBCASES_CACHE_DIR", shared_cache());
    command
        .env_remove("CI")
        .env_remove("GDBCASES_TESTSUITE_DIR")
        .env_remove("GITHUB_ACTIONS")
        .env_remove("GDBCASES_WAVE_SIZE")
        .env_remove("GDBCASES_DEVICES")
        .env_remove("GDBCASES_TIMEOUT_FACTOR");
    command
}

/// `rocgdb-tests`, set to run on `sim` in `dir`.
pub fn rocgdb_tests(dir: &Path) -> Command {
    on_sim(ROCGDB_TESTS, dir)
}

/// Runs `command`, asserts its exit code, and returns its standard output and error.
#[track_caller]
pub fn expect_exit(mut command: impl BorrowMut<Command>, code: i32) -> String {
    let command = command.borrow_mut();
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let text = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert_eq!(status.code(), Some(code), "{command:?}\n{text}");
    text
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// `command`, with the words of `arguments` added.
pub fn with(mut command: Command, arguments: &str) -> Command {
    command.args(shlex::split(arguments).unwrap());
    command
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

#[track_caller]
pub fn assert_matches(text: &str, pattern: &str) {
    assert!(
        regex::Regex::new(pattern).unwrap().is_match(text),
        "/{pattern}/ is not in:\n{text}"
    );
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(
        &std::fs::read(&path)
            .unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display())),
    )
    .into()
}

pub fn write(path: impl AsRef<Path>, text: &str) {
    std::fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

/// Writes a gzip file.
pub fn pack(contents: impl AsRef<[u8]>, path: &Path) {
    let file = std::fs::File::create(path).unwrap();
    let mut packed = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
    packed.write_all(contents.as_ref()).unwrap();
    packed.finish().unwrap();
}

/// Another process writes it: a file that one of our threads has open for writing cannot be run
/// while another thread forks.
pub fn write_script(path: impl AsRef<Path>, body: &str) {
    let draft = path.as_ref().with_extension("draft");
    write(&draft, &format!("#!/bin/sh\n{body}\n"));
    expect_exit(Command::new("install").arg(&draft).arg(path.as_ref()), 0);
    std::fs::remove_file(draft).unwrap();
}

/// Copies folders of this checkout into `dir`.
pub fn copy_from_checkout(folders: &[&str], dir: &Path) {
    expect_exit(
        Command::new("cp")
            .arg("-r")
            .args(folders)
            .arg(dir)
            .current_dir(CHECKOUT),
        0,
    );
}

/// At any depth, in order.
pub fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

/// `results.json` in `out`.
pub fn results(out: &Path) -> serde_json::Value {
    serde_json::from_str(&read(out.join("results.json"))).unwrap()
}

/// `command` on a terminal, for a test that plays the user.
pub fn on_terminal(mut command: Command) -> rexpect::session::PtySession {
    command.env("TERM", "xterm").env_remove("NO_COLOR");
    rexpect::session::spawn_command(command, Some(120_000)).unwrap()
}

/// Hides the variables that would make `auto` look for ROCm.
pub fn without_rocm(command: &mut Command) -> &mut Command {
    let variables = [
        "ROCM_PATH",
        "OUTPUT_ARTIFACTS_DIR",
        "HIP_COMPILER_FOR_TARGET",
        "HCC_AMDGPU_TARGET",
        "GDBCASES_GDB",
    ];
    variables
        .iter()
        .fold(command, |command, name| command.env_remove(name))
}
