//! A temporary testsuite, and the runs in it.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{
    dejagnu, expect_exit, gdb_source, optional_tool, read, rocgdb_tests, with, write,
};

/// Builds `kernel.cpp` as `lib/rocm.exp` would have it built, which Debian 12's GDB is too old for.
pub const BUILD_KERNEL: &str = r#"
standard_testfile kernel.cpp
set CXX_FOR_TARGET $HIP_COMPILER_FOR_TARGET
proc build {} { return [build_executable "failed to prepare" $::testfile $::srcfile {debug c++}] }
"#;

pub struct Lab(tempfile::TempDir);

impl Lab {
    pub fn new(files: &[(&str, &str)]) -> Option<Self> {
        optional_tool("runtest")?;
        let source = gdb_source()?;
        let lab = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            write(lab.path("testsuite").join(name), text);
        }
        dejagnu::link_library(&source, &lab.path("testsuite"));
        Some(lab)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = with(
            rocgdb_tests(self.0.path()),
            "--testsuite-dir testsuite --out out",
        );
        command.env("GDBCASES_LOCK_DIR", self.path("locks"));
        with(command, arguments)
    }

    /// With one toolchain.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> String {
        expect_exit(self.command(&format!("--toolchain gnu {arguments}")), code)
    }

    pub fn summary(&self) -> String {
        read(self.path("out/gdb.sum"))
    }
}

pub fn labelled_lines(summary: &str) -> Vec<&str> {
    let labelled = regex::Regex::new(r"(?m)^[A-Z]+: .*$").unwrap();
    let mut lines: Vec<&str> = labelled
        .find_iter(summary)
        .map(|line| line.as_str())
        .collect();
    lines.sort();
    lines
}
