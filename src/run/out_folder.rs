//! The output folder of a run.
//!
//! A run first claims it, and renames the last run's reports to `NAME.previous`: if it then ends
//! early, nothing is lost, and nothing is left that could be taken for its own result. Those files
//! are removed once the new reports are written. Meanwhile `junit.xml` says that the run has not
//! ended, which stays true if it is killed.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::job_folder::in_the_way;
use crate::report::{self, REPORTS};
use crate::results::format::{RESULTS_FILE, RunResults};
use crate::suite::PENDING_FOLDER;
use crate::sys::console::complain;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::one_line;

pub(crate) struct OutFolder {
    /// As the user named it, for messages.
    pub named: PathBuf,
    pub path: PathBuf,
    _lock: File,
}

impl OutFolder {
    /// Two runs in one folder would overwrite each other's logs, so the second waits.
    pub fn claim(named: &Path) -> Result<Self> {
        files::create_folder(named)?;
        tempfile::tempfile_in(named).cannot_at("write in", named)?;
        let lock = File::open(named).cannot_at("open", named)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            complain!("Waiting for another run that writes to {}", named.display());
            lock.lock().cannot_at("lock", named)?;
        }
        let folder = Self {
            named: named.into(),
            path: files::absolute(named)?,
            _lock: lock,
        };
        folder.set_reports_aside()?;
        folder.note_early_end("the run has not ended, or was killed");
        Ok(folder)
    }

    /// Whether `named` is a folder that no run is writing to.
    pub fn is_idle(named: &Path) -> bool {
        named.is_dir() && File::open(named).is_ok_and(|folder| folder.try_lock().is_ok())
    }

    fn set_reports_aside(&self) -> Result<()> {
        for report in &REPORTS {
            let current = self.path.join(report.file);
            if !report.is_at(&current) {
                continue;
            }
            if report::is_note_of_early_end(&current) {
                files::remove(&current)?;
            } else {
                let previous = self.previous(report.file);
                fs::rename(&current, &previous).cannot_at("write", &previous)?;
            }
        }
        Ok(())
    }

    /// Passes over other programs' files, since a report that stayed would be taken for this run's.
    fn previous(&self, file: &str) -> PathBuf {
        let is_ours = |path: &Path| {
            REPORTS
                .iter()
                .any(|report| report.file == file && report.is_at(path))
        };
        let mut path = self.path.join(format!("{file}.previous"));
        let mut number = 1;
        while path.symlink_metadata().is_ok() && !is_ours(&path) {
            number += 1;
            path = self.path.join(format!("{file}.previous.{number}"));
        }
        path
    }

    /// Refuses a folder in which a report would replace another program's file.
    pub fn check_room(&self) -> Result<()> {
        match REPORTS.iter().find(|report| !self.has_room(report.file)) {
            Some(report) => Err(in_the_way(&self.named.join(report.file))),
            None => Ok(()),
        }
    }

    fn has_room(&self, file: &str) -> bool {
        let path = self.path.join(file);
        path.symlink_metadata().is_err() || report::is_note_of_early_end(&path)
    }

    /// Refuses an output folder, perhaps another machine's, in which a link would lead the logs or
    /// the pending snapshots of `results` elsewhere.
    pub fn refuse_links(folder: &Path, results: &RunResults) -> Result<()> {
        for case in &results.cases {
            let pending = Path::new(PENDING_FOLDER).join(case.id.as_str());
            let logs = case.attempts.iter().map(|attempt| attempt.folder.clone());
            for inside in logs.chain([case.id.folder(), pending]) {
                let steps = inside.ancestors().filter(|step| *step != Path::new(""));
                if let Some(link) = steps
                    .map(|step| folder.join(step))
                    .find(|it| it.is_symlink())
                {
                    let link = one_line(&link.to_string_lossy());
                    return Err(Error::Setup(format!(
                        "{link} is a link, which no run writes"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The results of the last run that got as far as having some.
    pub fn previous_results(&self) -> Result<RunResults> {
        let path = self.previous(RESULTS_FILE);
        if !path.exists() {
            return Err(Error::Setup(format!("{} holds none", self.named.display())));
        }
        RunResults::read_file(&path)
    }

    /// Passes over a report whose place another program has taken since the folder was claimed.
    pub fn write_reports(&self, results: &RunResults) -> Result<()> {
        let mut reports: Vec<_> = REPORTS.iter().collect();
        reports.retain(|report| self.has_room(report.file));
        // These come last, so that they are not green when another cannot be written.
        reports.sort_by_key(|report| [RESULTS_FILE, report::JUNIT_FILE].contains(&report.file));
        for report in reports {
            report.write(results, &self.path)?;
        }
        for report in &REPORTS {
            let previous = self.previous(report.file);
            if report.is_at(&previous) {
                files::remove(&previous)?;
            }
        }
        Ok(())
    }

    pub fn write_timing(&self, timing: &str) -> Result<()> {
        let path = self.path.join("rocgdb_timing.log");
        // `test_rocgdb.py` writes a file of that name too.
        let is_ours = report::start_of(&path).starts_with(report::TIMING_HEADING);
        if path.symlink_metadata().is_ok() && !is_ours {
            return Err(in_the_way(&path));
        }
        files::replace(&path, timing)
    }

    /// Leaves a red `junit.xml`, since a CI system may look at nothing else.
    pub fn note_early_end(&self, why: &str) {
        let path = self.path.join(report::JUNIT_FILE);
        if self.has_room(report::JUNIT_FILE) {
            // The error that ended the run is the more important news.
            let _ = report::write_note_of_early_end(why, &path);
        }
    }
}
