//! The working folder of a job. We remove from it only what an earlier attempt wrote.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::work_order::WORK_ORDER_FILE;
use crate::replay::DIALOGUES_FILE;
use crate::results::format::EVENTS_FILE;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::re;

pub(super) const MESSAGES_FILE: &str = "stderr.txt";
const OUR_FILES: [&str; 4] = [DIALOGUES_FILE, EVENTS_FILE, MESSAGES_FILE, WORK_ORDER_FILE];
/// Says which files are not ours, while a job runs, and which are, afterwards.
const LEDGER_FILE: &str = ".written";

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum JobFolderLedger {
    AllBut(BTreeSet<PathBuf>),
    Only(BTreeSet<PathBuf>),
}

pub(crate) struct JobFolder {
    path: PathBuf,
    /// Relative to `path`, as in the ledger.
    foreign: BTreeSet<PathBuf>,
}

impl JobFolder {
    /// Looks, and changes nothing. A file that is in the way is refused by name.
    pub fn inspect(path: &Path) -> Result<Self> {
        let mut foreign = contents(path);
        let ledger = files::read_text(&path.join(LEDGER_FILE)).ok();
        match ledger.and_then(|text| serde_json::from_str(&text).ok()) {
            Some(JobFolderLedger::Only(ours)) => foreign.retain(|file| !ours.contains(file)),
            // The run was killed. What came after the job's processes had ended is the user's.
            Some(JobFolderLedger::AllBut(theirs)) => {
                let ended = last_change(&path.join(LEDGER_FILE));
                let is_later = |file: &Path| last_change(&path.join(file)) > ended;
                foreign.retain(|file| {
                    theirs.contains(file) || (is_later(file) && !Self::is_a_log(file))
                });
            }
            // The folder was copied without its dotfiles. Only the names show what is ours.
            None if foreign.contains(Path::new(EVENTS_FILE)) => {
                foreign.retain(|file| !has_a_name_of_ours(file));
            }
            None => {}
        }
        if let Some(file) = foreign.iter().find(|file| Self::is_a_log(file)) {
            return Err(in_the_way(&path.join(file)));
        }
        if let Some(nearest) = path.ancestors().find(|it| it.symlink_metadata().is_ok())
            && !nearest.is_dir()
        {
            return Err(in_the_way(nearest));
        }
        Ok(Self {
            path: path.into(),
            foreign,
        })
    }

    /// Removes what earlier attempts wrote. From here on, every new file counts as ours.
    pub fn clear(&self) -> Result<()> {
        self.remove_ours_in(&self.path)?;
        self.write(&JobFolderLedger::AllBut(self.foreign.clone()))
    }

    /// `part` is this folder, or that of one attempt in it.
    pub(super) fn remove_ours_in(&self, part: &Path) -> Result<()> {
        let is_foreign = |file: &Path| {
            file.strip_prefix(&self.path)
                .is_ok_and(|it| self.foreign.contains(it))
        };
        let files = contents(part).into_iter().map(|file| part.join(file));
        for file in files.filter(|file| !is_foreign(file)) {
            std::fs::remove_file(&file).cannot_at("remove", &file)?;
            for folder in file
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != self.path)
            {
                // It stays while anything is left in it.
                let _ = std::fs::remove_dir(folder);
            }
        }
        Ok(())
    }

    /// Dates the ledger of the job that works in `folder`, in case the runner does not live to
    /// [`close`](Self::close) it. Attempts and parts work in folders below the ledger's.
    pub(super) fn note_end_of_processes(folder: &Path) {
        let mut ledgers = folder.ancestors().take(3).map(|it| it.join(LEDGER_FILE));
        if let Some(ledger) = ledgers.find_map(|ledger| File::open(ledger).ok()) {
            // Without this, the next run only keeps more.
            let _ = ledger.set_modified(SystemTime::now());
        }
    }

    /// Notes what the job wrote, so that what the user adds later is kept.
    pub fn close(&self) -> Result<()> {
        self.write(&JobFolderLedger::Only(
            &contents(&self.path) - &self.foreign,
        ))
    }

    /// Whether the driver itself writes a file of this name.
    pub fn is_a_log(file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("gdb.") || OUR_FILES.contains(&&*name)
    }

    fn write(&self, ledger: &JobFolderLedger) -> Result<()> {
        // A name that is not UTF-8 cannot be listed, and the ledger that is there still holds.
        match serde_json::to_vec(ledger) {
            Ok(text) => files::replace(&self.path.join(LEDGER_FILE), text),
            Err(_) => files::create_folder(&self.path),
        }
    }
}

/// Whether the driver writes `file` for an attempt of every case.
fn has_a_name_of_ours(file: &Path) -> bool {
    let file = file.to_string_lossy();
    let name = re!(r"^attempt-\d+/").replace(&file, "");
    OUR_FILES.contains(&&*name) || re!(r"^gdb\.(?:cmd|in)(?:\.\d+)?$").is_match(&name)
}

/// Unlike the time of modification, this is new for a file that was moved or copied here.
fn last_change(file: &Path) -> Option<(i64, i64)> {
    let metadata = file.symlink_metadata().ok()?;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

fn contents(folder: &Path) -> BTreeSet<PathBuf> {
    let all = files::list_relative(folder).into_iter();
    all.filter(|file| file != Path::new(LEDGER_FILE) && file != Path::new(""))
        .collect()
}

pub(super) fn in_the_way(path: &Path) -> Error {
    Error::Setup(format!(
        "{} is in the way, and rocgdb-tests did not write it; move it, or pass another --out",
        path.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_added_after_a_killed_run_is_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        JobFolder::inspect(folder).unwrap().clear().unwrap();
        files::replace(&folder.join("attempt-2/core"), "").unwrap();
        JobFolder::note_end_of_processes(&folder.join("attempt-2"));
        // The clock of files ticks only every few milliseconds.
        while last_change(&folder.join("notes")) <= last_change(&folder.join(LEDGER_FILE)) {
            files::replace(&folder.join("notes"), "").unwrap();
        }
        JobFolder::inspect(folder).unwrap().clear().unwrap();
        assert_eq!(contents(folder), ["notes".into()].into());
    }
}
