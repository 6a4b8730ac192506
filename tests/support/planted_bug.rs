//! A case, run under a debugger that a script has broken.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{assert_lacks, copy_from_checkout, expect_exit, files_in, read, with, write_script};

pub struct PlantedBug {
    suite: PathBuf,
    case: String,
    /// Against another run of the tests in the same target folder.
    _lock: File,
}

impl PlantedBug {
    pub fn new(debugger: &str, script: &Path, case: &str) -> Self {
        // The cache knows a program by its path, so the folder is the same in every run.
        let suite = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("planted")
            .join(script.file_stem().unwrap())
            .join(case);
        fs::create_dir_all(suite.parent().unwrap()).unwrap();
        let lock = File::create(suite.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        if suite.exists() {
            fs::remove_dir_all(&suite).unwrap();
        }
        fs::create_dir_all(&suite).unwrap();
        copy_from_checkout(&["programs", "snapshots"], &suite);
        write_script(
            suite.join("gdb"),
            &format!("exec '{debugger}' -x '{}' \"$@\"", script.display()),
        );
        Self {
            suite,
            case: case.into(),
            _lock: lock,
        }
    }

    /// `check` fails even under `--update`, and no baseline learns the bug.
    pub fn assert_fails(&self, driver_in: impl Fn(&Path) -> Command, check: &str) {
        let before = self.baselines();
        let arguments = format!(
            "--suite . --gdb ./gdb --out out --update --tests {}",
            self.case
        );
        expect_exit(with(driver_in(&self.suite), &arguments), 1);
        let sum = read(self.suite.join("out/gdb.sum"));
        let is_the_failure = |line: &str| line.starts_with("FAIL: ") && line.ends_with(check);
        assert!(
            sum.lines().any(is_the_failure),
            "{check:?} did not fail:\n{sum}"
        );
        assert_lacks(&read(self.suite.join("out/gdb.log")), "Python Exception");
        assert!(self.baselines() == before, "--update changed a baseline");
    }

    fn baselines(&self) -> BTreeMap<PathBuf, String> {
        let mut files = files_in(self.suite.join("snapshots"));
        files.retain(|file| file.extension().is_some_and(|ending| ending == "snap"));
        let with_text = |file: PathBuf| (file.clone(), read(file));
        files.into_iter().map(with_text).collect()
    }
}
