//! Running the suite, and reading what it found.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::support::{CHECKOUT, read, results, rocgdb_tests, write, write_script};

/// Narrows every witness to the cases that `--filter` takes for this value.
const FILTER: &str = "GDBCASES_WITNESS_FILTER";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Failed,
    Passed,
    Unsupported,
}

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub status: Status,
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Attempt {
    seconds: f64,
    checks: Vec<Check>,
    snapshots: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Check {
    verdict: String,
    remark: Option<String>,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    expected: String,
    actual: String,
}

impl Case {
    fn checks(&self) -> impl Iterator<Item = &Check> {
        self.attempts.iter().flat_map(|attempt| &attempt.checks)
    }

    pub fn seconds(&self) -> f64 {
        self.attempts.iter().map(|attempt| attempt.seconds).sum()
    }

    pub fn leaves_checks_to_other_targets(&self) -> bool {
        self.status == Status::Unsupported
            || self.checks().any(|check| check.verdict == "UNSUPPORTED")
    }

    pub fn compared(&self, snapshot: &str) -> bool {
        let mut attempts = self.attempts.iter();
        attempts.any(|attempt| attempt.snapshots.contains_key(snapshot))
    }

    /// Whether the case is red, with a failure that speaks of `cause`.
    pub fn failed_over(&self, cause: &str) -> bool {
        let names_it = |check: &Check| {
            let mut texts = Vec::from_iter(&check.remark);
            if let Some(failure) = &check.failure {
                texts.extend([&failure.expected, &failure.actual]);
            }
            let is_red = ["FAIL", "UNRESOLVED"].contains(&check.verdict.as_str());
            is_red && texts.iter().any(|text| text.contains(cause))
        };
        self.status == Status::Failed && self.checks().any(names_it)
    }
}

pub struct Run {
    pub console: String,
    pub cases: Vec<Case>,
    log: String,
}

impl Run {
    /// Runs exactly `cases`, whatever their verdicts.
    pub fn of(mut command: Command, cases: &[String], out: &Path) -> Self {
        assert!(!cases.is_empty(), "there is no case to run");
        // A witness breaks the debugger on purpose, and wants every case's verdict.
        command.arg("--keep-going");
        command.arg("--out").arg(out).arg("--tests").args(cases);
        let output = command.output().unwrap();
        let console = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{console}");
        let found: Vec<Case> = serde_json::from_value(results(out)["cases"].take()).unwrap();
        assert_eq!(found.len(), cases.len(), "{console}");
        Self {
            console,
            cases: found,
            log: read(out.join("gdb.log")),
        }
    }

    /// What the case's debuggers and programs printed.
    pub fn log(&self, case: &Case) -> &str {
        let file = format!("gdb.rocm/{}.exp", case.name);
        let start = self.log.find(&format!("\nRunning {file} ...")).unwrap();
        let end = self.log.rfind(&format!("\ntestcase {file} ")).unwrap();
        &self.log[start..end]
    }

    /// A planted script that raises an error proves nothing.
    pub fn assert_no_script_broke(&self) {
        // These are gdb's own: `$_streq` on a host thread's `$_wave_id`, and SIGTERM.
        let of_gdb = ["inappropriate type `void'", "KeyboardInterrupt"];
        for case in &self.cases {
            for line in self.log(case).lines() {
                let is_error =
                    line.contains("Python Exception") || line.contains("Traceback (most");
                assert!(
                    !is_error || of_gdb.iter().any(|error| line.contains(error)),
                    "a script broke in {}: {line}",
                    case.name
                );
            }
        }
    }
}

/// An empty folder that keeps its path, so that what is built in it stays in the cache, and its
/// reports can be read after a failure.
pub fn fresh_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("witnesses");
    let folder = folder.join(name);
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// `rocgdb-tests`, on the programs and snapshots in `suite`.
pub fn driver(suite: impl AsRef<Path>) -> Command {
    let mut command = rocgdb_tests(Path::new(CHECKOUT));
    command.arg("--suite").arg(suite.as_ref());
    command
}

pub fn is_narrowed() -> bool {
    std::env::var_os(FILTER).is_some()
}

/// The first column of `rocgdb-tests list`.
pub fn listed(options: &[&str]) -> Vec<String> {
    let mut command = driver(CHECKOUT);
    command.arg("list").args(options);
    if let Ok(filter) = std::env::var(FILTER) {
        command.args(["--filter", &filter]);
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let names = text.lines().filter_map(|line| line.split(' ').next());
    names.map(String::from).collect()
}

/// The executables that `case` debugs on `sim`.
pub fn executables(case: &str) -> Vec<PathBuf> {
    let mut command = driver(CHECKOUT);
    command.args(["build", &format!("--filter=gdb.rocm/{case}.exp")]);
    let output = command.output().unwrap();
    // 2 says that there is nothing to build here. A failed build must not pass for that.
    assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
    let text = String::from_utf8_lossy(&output.stdout);
    let built = regex::Regex::new(r"(?m)^(?:built|cached) .*?: (/.*)$").unwrap();
    let paths = built.captures_iter(&text).map(|found| found[1].into());
    paths.collect()
}

/// Writes a gdb that loads `scripts` after `sim`'s own, each with globals of its own.
pub fn gdb_with(scripts: &[&Path], folder: &Path) -> PathBuf {
    let mut loader = String::new();
    for script in scripts {
        loader += &format!("exec(compile(open({script:?}).read(), {script:?}, 'exec'), {{}})\n");
    }
    let (gdb, loader_file) = (folder.join("gdb"), folder.join("load.py"));
    write(&loader_file, &loader);
    write_script(&gdb, &format!("exec gdb -x {loader_file:?} \"$@\""));
    gdb
}
