//! Baselines: comparing with them, updating them and keeping stock of them.

mod compare;
pub(crate) mod diff;
mod file;

pub(crate) use compare::{CaseSnapshots, Comparison};
pub(crate) use file::{Origin, SnapshotFile, pending_path};

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::suite::Suite;
use crate::targets::Target;
use crate::{Result, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum UpdateMode {
    Off,
    /// `--update`.
    On,
    /// `--update --overwrite-hardware`: `sim` may replace what hardware recorded.
    OverwriteHardware,
}

/// The files under `folder` whose names end in `ending`, as baselines relative to it.
fn baselines_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let relative = |path: PathBuf| {
        let stem = path
            .strip_prefix(folder)
            .ok()?
            .to_str()?
            .strip_suffix(ending)?;
        Some(format!("{stem}.snap").into())
    };
    files::list(folder)
        .into_iter()
        .filter_map(relative)
        .collect()
}

pub(crate) fn baselines(suite: &Suite) -> Vec<PathBuf> {
    baselines_in(&suite.snapshots, ".snap")
}

/// The baselines that have a `.snap.new`.
pub(crate) fn pending_files(suite: &Suite) -> Vec<PathBuf> {
    baselines_in(&suite.pending, ".snap.new")
}

pub(crate) fn case_of(file: &Path) -> String {
    file.iter()
        .next()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// Whether a run on `target` would compare with `file`, if its case asked for it.
pub(crate) fn applies_to(file: &Path, target: &Target) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let (sizes, dialects): (Vec<&str>, Vec<&str>) = stem
        .split('@')
        .skip(1)
        .partition(|suffix| suffix.starts_with("wave"));
    let has_size = |size: &&str| {
        target
            .pool
            .devices
            .iter()
            .all(|device| *size == format!("wave{}", device.wave_size))
    };
    sizes.iter().all(has_size) && dialects.first().copied() == target.backend().snapshot_suffix()
}

/// A `.snap.new` and the baseline that it would replace.
pub(crate) struct Pending {
    /// The baseline, relative to the snapshot folder.
    pub file: PathBuf,
    pub new: SnapshotFile,
    pub old: Option<SnapshotFile>,
    baseline: PathBuf,
    path: PathBuf,
}

impl Pending {
    pub fn read(suite: &Suite, file: &Path) -> Result<Option<Self>> {
        let (baseline, path) = (
            suite.snapshots.join(file),
            pending_path(&suite.pending.join(file)),
        );
        let Some(new) = SnapshotFile::read(&path)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            file: file.into(),
            new,
            old: SnapshotFile::read(&baseline)?,
            baseline,
            path,
        }))
    }

    pub fn old_text(&self) -> &str {
        self.old.as_ref().map_or("", |old| &old.text)
    }

    pub fn overwrites_hardware(&self) -> bool {
        self.new.origin.is_simulated()
            && self
                .old
                .as_ref()
                .is_some_and(|old| !old.origin.is_simulated())
    }

    pub fn accept(&self) -> Result<()> {
        SnapshotFile {
            is_held: false,
            ..self.new.clone()
        }
        .write(&self.baseline)?;
        self.reject()
    }

    pub fn reject(&self) -> Result<()> {
        files::remove(&self.path)
    }
}
