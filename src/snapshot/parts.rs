//! The pending snapshots of a case whose variants ran in several processes.

use std::path::{Path, PathBuf};

use super::file::{Hold, SnapshotFile, same_text};
use super::key::SnapshotKey;
use super::pending::{self, Ending};
use crate::suite::Suite;
use crate::sys::error::Result;

/// What the parts of a case made of one baseline.
pub(crate) struct PartsOfSnapshot<'a> {
    pub file: &'a Path,
    /// The pending folder of each part that compared a text with it.
    pub folders: Vec<PathBuf>,
    /// Whether anything but a snapshot failed, in any part.
    pub has_case_failed: bool,
}

impl PartsOfSnapshot<'_> {
    /// Leaves pending what one process would have left.
    pub fn join(&self, suite: &Suite) -> Result<()> {
        let key = SnapshotKey::of_path(self.file)?;
        let mut texts = Vec::new();
        for folder in &self.folders {
            texts.extend(pending::load_from(folder, &key)?);
        }
        let Some((last, _)) = texts.last() else {
            return pending::discard(suite, &key);
        };
        let all_agree = texts.len() == self.folders.len()
            && texts
                .iter()
                .all(|(other, _)| same_text(&other.text, &last.text));
        let mut hold = texts.iter().find_map(|(text, _)| text.hold);
        if !all_agree {
            hold = Some(Hold::Varies);
        } else if self.has_case_failed {
            hold.get_or_insert(Hold::CaseFailed);
        }
        let is_held = hold.is_some() || texts.iter().any(|(_, ending)| *ending == Ending::Held);
        let ending = if is_held { Ending::Held } else { Ending::New };
        pending::store(
            suite,
            &key,
            &SnapshotFile {
                hold,
                ..last.clone()
            },
            ending,
        )
    }
}
