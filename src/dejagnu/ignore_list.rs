//! `test_rocgdb.py`'s list of cases whose failures are excused.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::results::test_id::TestId;
use crate::results::toolchain::Toolchain;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;

const GENERIC: &str = "Generic";
const LABELS: [&str; 3] = [GENERIC, "GCC", "LLVM"];

/// The keys of a JSON object that are lists of ours, with their entries.
struct Lists(BTreeMap<String, Vec<String>>);

impl<'de> Visitor<'de> for Lists {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an object with the keys {}", LABELS.join(", "))
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.0.contains_key(&key) {
                return Err(de::Error::custom(format!("{key:?} comes twice")));
            }
            if LABELS.contains(&key.as_str()) {
                self.0.insert(key, map.next_value()?);
            } else if is_mistyped_label(&key) {
                let labels = LABELS.join(", ");
                return Err(de::Error::custom(format!(
                    "its keys are {labels}, not {key:?}"
                )));
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Lists {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

/// Other keys, such as `_comment`, are passed over as `test_rocgdb.py` does.
fn is_mistyped_label(key: &str) -> bool {
    let key = key.trim().to_lowercase();
    let is_near = |label: &&str| strsim::damerau_levenshtein(&key, &label.to_lowercase()) <= 1;
    // `--toolchain` has this name for GCC.
    key == "gnu" || LABELS.iter().any(is_near)
}

/// Those of `jobs` that the list excuses. A case counts as built by each of `toolchains`.
pub(crate) fn read(
    path: &Path,
    jobs: &[&TestId],
    toolchains: &BTreeSet<Toolchain>,
) -> Result<BTreeSet<TestId>> {
    let Lists(lists) = serde_json::from_str(&files::read_text(path)?).map_err(|error| {
        Error::Setup(format!(
            "{}:{}: this is no ignore list: {error}",
            path.display(),
            error.line().max(1)
        ))
    })?;
    let mut excused = BTreeSet::new();
    for (label, entries) in &lists {
        let scripts: BTreeSet<String> = entries
            .iter()
            .map(|entry| TestId::script_named(entry))
            .collect();
        let is_chosen = toolchains
            .iter()
            .any(|toolchain| toolchain.label() == label);
        for &id in jobs {
            let is_its_own = id.toolchain().map_or(is_chosen, |own| own.label() == label);
            if (label == GENERIC || is_its_own) && scripts.contains(&id.script()) {
                excused.insert(id.clone());
            }
        }
    }
    Ok(excused)
}

/// A file is listed under its toolchain, unless it failed with all of them.
pub(crate) fn write<'a>(path: &Path, failed: impl Iterator<Item = &'a TestId>) -> Result<()> {
    let failed: BTreeSet<&TestId> = failed.collect();
    let mut lists = BTreeMap::from(LABELS.map(|label| (label, BTreeSet::new())));
    for id in &failed {
        let script = id.script();
        let failed_with = |toolchain| failed.contains(&TestId::of_script(&script, toolchain));
        let label = match id.toolchain() {
            Some(own) if !Toolchain::ALL.into_iter().all(failed_with) => own.label(),
            _ => GENERIC,
        };
        lists.entry(label).or_default().insert(script);
    }
    files::write_through(
        path,
        serde_json::to_string_pretty(&lists).cannot_at("write", path)? + "\n",
    )
}
