//! `test_rocgdb.py`'s list of cases whose failures are excused.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::results::test_id::TestId;
use crate::results::toolchain::Toolchain;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;

const GENERIC: &str = "Generic";
const LABELS: [&str; 3] = [GENERIC, "GCC", "LLVM"];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with the keys Generic, GCC, LLVM")]
struct IgnoreList {
    #[serde(rename = "Generic")]
    generic: Vec<String>,
    #[serde(rename = "GCC")]
    gnu: Vec<String>,
    #[serde(rename = "LLVM")]
    llvm: Vec<String>,
    /// Other keys, such as `_comment`, are passed over as `test_rocgdb.py` does.
    #[serde(flatten)]
    _others: BTreeMap<UnrelatedKey, IgnoredAny>,
}

/// A key that is no mistyped label, whose list would silently excuse nothing.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct UnrelatedKey;

impl TryFrom<String> for UnrelatedKey {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        let plain = key.trim().to_lowercase();
        let is_near =
            |label: &&str| strsim::damerau_levenshtein(&plain, &label.to_lowercase()) <= 1;
        // `--toolchain` calls GCC `gnu`.
        match plain == "gnu" || LABELS.iter().any(is_near) {
            true => Err(format!("its keys are {}, not {key:?}", LABELS.join(", "))),
            false => Ok(Self),
        }
    }
}

/// Those of `jobs` that the list excuses. A case counts as built by each of `toolchains`.
pub(crate) fn read(
    path: &Path,
    jobs: &[&TestId],
    toolchains: &BTreeSet<Toolchain>,
) -> Result<BTreeSet<TestId>> {
    let list: IgnoreList = serde_json::from_str(&files::read_text(path)?).map_err(|error| {
        Error::BadFile(format!(
            "{}:{}: this is no ignore list: {error}",
            path.display(),
            error.line().max(1)
        ))
    })?;
    let scripts = |entries: &[String]| -> BTreeSet<String> {
        entries
            .iter()
            .map(|entry| TestId::script_named(entry))
            .collect()
    };
    let generic = scripts(&list.generic);
    let own_lists = [
        (Toolchain::Gnu, scripts(&list.gnu)),
        (Toolchain::Llvm, scripts(&list.llvm)),
    ];
    let is_excused = |id: &&TestId| {
        let uses = |toolchain| {
            id.toolchain()
                .map_or(toolchains.contains(toolchain), |own| own == *toolchain)
        };
        let script = id.script();
        generic.contains(&script)
            || own_lists
                .iter()
                .any(|(toolchain, list)| uses(toolchain) && list.contains(&script))
    };
    Ok(jobs.iter().copied().filter(is_excused).cloned().collect())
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
