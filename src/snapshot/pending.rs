//! Texts that wait to become baselines.
//!
//! One that anybody may accept is a `.snap.new`. One that needs a flag is a `.snap.held`, which
//! keeps it from `cargo insta`.

use std::path::{Path, PathBuf};

use super::baselines::keys_of_case;
use super::file::{SnapshotFile, same_text};
use super::key::SnapshotKey;
use crate::suite::{PENDING_FOLDER, Suite};
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PendingSuffix {
    New,
    Held,
}

impl PendingSuffix {
    const ALL: [Self; 2] = [Self::New, Self::Held];

    fn text(self) -> &'static str {
        match self {
            Self::New => ".new",
            Self::Held => ".held",
        }
    }

    fn path(self, folder: &Path, key: &SnapshotKey) -> PathBuf {
        folder.join(format!("{key}{}", self.text()))
    }
}

/// The pending files under a snapshot folder, relative to it.
pub(crate) fn pending_files(folder: &Path) -> Vec<PathBuf> {
    let mut all = files::list_relative(folder);
    all.retain(|file| baseline_name(file).is_some());
    all
}

fn baseline_name(pending: &Path) -> Option<String> {
    let name = pending.to_string_lossy();
    let stem = PendingSuffix::ALL
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix.text()))?;
    stem.ends_with(".snap").then(|| stem.to_owned())
}

/// The files under a snapshot folder that a run could have left pending, with their baselines.
fn left_by_runs(folder: &Path) -> Vec<(PathBuf, SnapshotKey)> {
    let mut found = Vec::new();
    for file in files::list_relative(folder) {
        if let Some(Ok(key)) = baseline_name(&file).map(|name| name.parse())
            && folder
                .join(&file)
                .symlink_metadata()
                .is_ok_and(|file| file.is_file())
        {
            found.push((file, key));
        }
    }
    found
}

/// Gives the output folder `merged` what each shard's cases left pending, and nothing else.
pub(crate) fn gather_pending(shards: &[(&Path, Vec<&str>)], merged: &Path) -> Result<()> {
    let to = merged.join(PENDING_FOLDER);
    for (file, _) in left_by_runs(&to) {
        files::remove(&to.join(file))?;
    }
    for (shard, cases) in shards {
        let from = shard.join(PENDING_FOLDER);
        for (file, key) in left_by_runs(&from) {
            if cases.contains(&key.case.as_str()) {
                let original = from.join(&file);
                let bytes = std::fs::read(&original).cannot_at("read", &original)?;
                files::replace(&to.join(file), bytes)?;
            }
        }
    }
    Ok(())
}

/// Puts `file` in every folder that takes the suite's pending snapshots.
pub(super) fn store(
    suite: &Suite,
    key: &SnapshotKey,
    file: &SnapshotFile,
    suffix: PendingSuffix,
) -> Result<()> {
    for folder in suite.pending_folders() {
        file.write(&key.case, &suffix.path(folder, key))?;
        for other in PendingSuffix::ALL.iter().filter(|&&other| other != suffix) {
            files::remove(&other.path(folder, key))?;
        }
    }
    Ok(())
}

pub(super) fn discard(suite: &Suite, key: &SnapshotKey) -> Result<()> {
    for folder in suite.pending_folders() {
        for suffix in PendingSuffix::ALL {
            files::remove(&suffix.path(folder, key))?;
        }
    }
    Ok(())
}

/// Removes what earlier runs of `case` left. The output folder speaks of the last run alone,
/// while a checkout gathers the wave sizes and dialects that `is_remade` leaves out.
pub(crate) fn discard_stale(
    suite: &Suite,
    case: &str,
    is_remade: impl Fn(&SnapshotKey) -> bool,
) -> Result<()> {
    for folder in suite.pending_folders() {
        for (file, key) in left_by_runs(folder) {
            if key.case == case && (folder != suite.snapshots || is_remade(&key)) {
                files::remove(&folder.join(file))?;
            }
        }
    }
    Ok(())
}

/// Which runs an accepted text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Scope {
    /// Replace the base, and delete the overlays that would hide it from this run
    All,
    /// Keep it as an overlay for the architecture that recorded it
    Architecture,
    /// Keep it as an overlay for the debugger version that recorded it, and later ones
    Version,
}

/// A pending text, beside the suite's baselines as they are now.
pub(crate) struct Pending {
    /// The baseline that the run which made it would be compared with.
    pub key: SnapshotKey,
    pub new: SnapshotFile,
    pub old: Option<SnapshotFile>,
    /// The baseline that its file is named after.
    named: SnapshotKey,
}

/// What accepting a text does.
pub(crate) struct Acceptance {
    pub written: SnapshotKey,
    /// Overlays that would hide it.
    pub deleted: Vec<SnapshotKey>,
    /// The highest authority among the baselines that it replaces or hides, if above its own.
    pub overruled: Option<super::Authority>,
}

impl Pending {
    /// `file` is relative to `folder`, which may come from anywhere.
    pub fn read(suite: &Suite, folder: &Path, file: &Path) -> Result<Self> {
        let path = folder.join(file);
        let named: SnapshotKey = baseline_name(file).unwrap_or_default().parse()?;
        let refuse = |cause| Error::BadFile(one_line(&format!("{} {cause}", path.display())));
        if path.is_symlink() {
            return Err(refuse("is a link, which no run writes"));
        }
        let new = SnapshotFile::read(&path)?.ok_or_else(|| refuse("is gone"))?;
        if new.text.is_empty() {
            return Err(refuse("holds no text"));
        }
        let key = named.in_effect(&keys_of_case(suite, &named.case), &new.origin);
        let old = SnapshotFile::read(&suite.snapshots.join(key.path()))?;
        Ok(Self {
            key,
            new,
            old,
            named,
        })
    }

    /// The old text and the new, as they are compared.
    pub fn texts(&self) -> [String; 2] {
        match &self.old {
            Some(old) => old.comparable(&self.new).map(Into::into),
            None => [String::new(), self.new.text.clone()],
        }
    }

    /// Whether accepting it would add nothing.
    pub fn is_the_baseline(&self) -> bool {
        let adds_nothing = |old: &SnapshotFile| {
            old.agrees_with(&self.new) && !self.new.origin.outranks(&old.origin)
        };
        self.old.as_ref().is_some_and(adds_nothing)
    }

    /// Without a scope, it replaces the baseline that it was compared with.
    pub fn plan(&self, suite: &Suite, scope: Option<Scope>) -> Result<Acceptance> {
        let origin = &self.new.origin;
        let stock = keys_of_case(suite, &self.key.case);
        let mut written = self.key.in_effect(&stock, origin);
        match scope {
            None => {}
            Some(Scope::All) => written = written.base(),
            Some(Scope::Architecture) => {
                written = written.for_architecture(&origin.architecture)?
            }
            Some(Scope::Version) if origin.version() == Default::default() => {
                return Err(Error::Setup(
                    "the debugger that recorded it gave no version".into(),
                ));
            }
            Some(Scope::Version) => written.since = Some(origin.version()),
        }
        written = written.to_string().parse()?;
        if scope == Some(Scope::Version)
            && written != self.key
            && let Some(old) = &self.old
            && old.origin.version() >= origin.version()
        {
            return Err(Error::Setup(format!(
                "version {} recorded the old text, and an overlay from {} on would fail it; \
                 accept it for all or for the architecture, or keep it on its own branch",
                old.origin.version(),
                origin.version()
            )));
        }

        let mut displaced = written.candidates(&stock, &origin.architecture, origin.version());
        if scope != Some(Scope::All) {
            displaced.truncate(1);
        }
        let mut overruled = None;
        for key in &displaced {
            if let Some(old) = SnapshotFile::read(&suite.snapshots.join(key.path()))?
                && old.origin.outranks(origin)
            {
                overruled = overruled.max(Some(old.origin.authority()));
            }
        }
        displaced.retain(|key| scope == Some(Scope::All) && key.is_overlay());
        Ok(Acceptance {
            deleted: displaced.into_iter().cloned().collect(),
            written,
            overruled,
        })
    }

    pub fn accept(&self, suite: &Suite, plan: &Acceptance) -> Result<()> {
        write_baseline(suite, &plan.written, &self.new)?;
        for overlay in &plan.deleted {
            files::remove(&suite.snapshots.join(overlay.path()))?;
        }
        self.dismiss(suite)
    }

    /// Removes it from the checkout, where a run may have left a copy of what came from its output
    /// folder. That folder is a record of its run, and stays as it is.
    pub fn dismiss(&self, suite: &Suite) -> Result<()> {
        for suffix in PendingSuffix::ALL {
            let copy = suffix.path(&suite.snapshots, &self.named);
            if let Ok(Some(file)) = SnapshotFile::read(&copy)
                && same_text(&file.text, &self.new.text)
            {
                files::remove(&copy)?;
            }
        }
        Ok(())
    }
}

pub(super) fn write_baseline(suite: &Suite, key: &SnapshotKey, file: &SnapshotFile) -> Result<()> {
    let baseline = SnapshotFile {
        hold: None,
        ..file.clone()
    };
    baseline.write(&key.case, &suite.snapshots.join(key.path()))
}
