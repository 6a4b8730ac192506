//! The baselines of a suite, and what is amiss among them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file::{SnapshotFile, same_text};
use super::key::SnapshotKey;
use crate::machine::facts::Version;
use crate::suite::Suite;
use crate::sys::files;

/// Relative to the snapshot folder. A name among them may be no key.
pub(crate) fn baselines(suite: &Suite) -> Vec<PathBuf> {
    let mut all = files::list_relative(&suite.snapshots);
    all.retain(|file| file.extension().is_some_and(|ending| ending == "snap"));
    all
}

/// A hash of each baseline's text, by which a later run or review can tell that it has changed.
pub(crate) fn baseline_hashes(suite: &Suite) -> BTreeMap<PathBuf, String> {
    let hash_of = |name: PathBuf| {
        let whole = files::read_text(&suite.snapshots.join(&name)).unwrap_or_default();
        let text = whole
            .split_once("\n---\n")
            .map_or(&*whole, |(_, text)| text);
        (
            name,
            blake3::hash(text.trim_end().as_bytes()).to_hex()[..16].into(),
        )
    };
    baselines(suite).into_iter().map(hash_of).collect()
}

pub(crate) fn keys_of_case(suite: &Suite, case: &str) -> Vec<SnapshotKey> {
    let names = files::list_relative(&suite.snapshots.join(case));
    let key = |name: &PathBuf| SnapshotKey::of_path(&Path::new(case).join(name)).ok();
    names.iter().filter_map(key).collect()
}

/// The baselines that have overlays or twins, as they were at one moment. One that cannot be
/// read is left out, since its case reports that.
pub(crate) struct Baselines(BTreeMap<SnapshotKey, SnapshotFile>);

impl Baselines {
    pub fn read(suite: &Suite) -> Self {
        let names = baselines(suite);
        let keys: Vec<_> = names
            .iter()
            .filter_map(|name| SnapshotKey::of_path(name).ok())
            .collect();
        let overlaid: BTreeSet<_> = keys
            .iter()
            .filter(|key| key.is_overlay())
            .map(SnapshotKey::base)
            .collect();
        let mut found = BTreeMap::new();
        for key in keys {
            if (key.wave_size.is_some() || overlaid.contains(&key.base()))
                && let Ok(Some(file)) = SnapshotFile::read(&suite.snapshots.join(key.path()))
            {
                found.insert(key, file);
            }
        }
        Self(found)
    }

    /// Warnings about overlays without which every run would be held to the same text.
    pub fn needless_overlays(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for overlay in self.0.keys().filter(|key| key.is_overlay()) {
            if let Some(base) = self.equal_fallback(overlay) {
                warnings.push(format!(
                    "the overlay snapshots/{overlay} equals snapshots/{base}, and can be deleted"
                ));
            }
        }
        warnings
    }

    fn equal_fallback(&self, overlay: &SnapshotKey) -> Option<&SnapshotKey> {
        let architecture = overlay.architecture.as_deref().unwrap_or_default();
        let mut versions: BTreeSet<Version> = self.0.keys().filter_map(|key| key.since).collect();
        versions.insert(Version::default());
        let mut first_fallback = None;
        for version in versions {
            let candidates = overlay.candidates(self.0.keys(), architecture, version);
            if candidates.first() == Some(&overlay) {
                let fallback = *candidates.get(1)?;
                if !same_text(&self.0[overlay].text, &self.0[fallback].text) {
                    return None;
                }
                first_fallback.get_or_insert(fallback);
            }
        }
        first_fallback
    }

    /// Warnings about baselines that have stayed as they were `before`, while their twin of another
    /// wave size changed.
    pub fn stale_twins(&self, before: &Self) -> Vec<String> {
        let sizes: BTreeSet<u32> = self.0.keys().filter_map(|key| key.wave_size).collect();
        let mut warnings = Vec::new();
        for (key, new) in self.0.iter().filter(|(key, _)| key.wave_size.is_some()) {
            let old = before.0.get(&key.in_effect(before.0.keys(), &new.origin));
            if before.has(key, new) || old.is_none_or(|old| old.agrees_with(new)) {
                continue;
            }
            for &size in sizes.iter().filter(|&&size| Some(size) != key.wave_size) {
                let mut twin = key.clone();
                twin.wave_size = Some(size);
                let twin = twin.in_effect(self.0.keys(), &new.origin);
                if self
                    .0
                    .get(&twin)
                    .is_some_and(|file| before.has(&twin, file))
                {
                    warnings.push(format!(
                        "snapshots/{twin} may be stale, since its twin changed: run {} at wave size {size} too, unless you have",
                        key.case
                    ));
                }
            }
        }
        warnings
    }

    fn has(&self, key: &SnapshotKey, file: &SnapshotFile) -> bool {
        self.0.get(key).is_some_and(|own| own.agrees_with(file))
    }
}
