//! The working folder of a job. We remove from it only what an earlier attempt wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::work_order::WORK_ORDER_FILE;
use crate::replay::format::DIALOGUES_FILE;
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
enum Ledger {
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
            Some(Ledger::Only(ours)) => foreign.retain(|file| !ours.contains(file)),
            Some(Ledger::AllBut(theirs)) => foreign.retain(|file| theirs.contains(file)),
            // The first release kept no ledger. Only the names show what is ours.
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
        for file in contents(&self.path).difference(&self.foreign) {
            let file = self.path.join(file);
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
        self.write(&Ledger::AllBut(self.foreign.clone()))
    }

    /// Notes what the job wrote, so that what the user adds later is kept.
    pub fn close(&self) -> Result<()> {
        self.write(&Ledger::Only(&contents(&self.path) - &self.foreign))
    }

    /// Whether the driver itself writes a file of this name.
    pub fn is_a_log(file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("gdb.") || OUR_FILES.contains(&&*name)
    }

    fn write(&self, ledger: &Ledger) -> Result<()> {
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
