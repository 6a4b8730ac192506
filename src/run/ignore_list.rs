//! `test_rocgdb.py`'s list of cases whose failures are excused.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::error::IoContext;
use crate::{Error, Result, files};

const GENERIC: &str = "Generic";
const LABELS: [&str; 3] = [GENERIC, "GCC", "LLVM"];

/// The names under `Generic` and under each of `labels`, without `gdb.rocm/` and `.exp`.
pub(crate) fn read(path: &Path, labels: &[&str]) -> Result<BTreeSet<String>> {
    let text = files::read_text(path)?;
    let refuse = |line: usize, cause: &str| {
        Error::Setup(format!(
            "{}:{line}: this is no ignore list: {cause}",
            path.display()
        ))
    };
    let lists: BTreeMap<String, Vec<String>> = serde_json::from_str(&text)
        .map_err(|error| refuse(error.line().max(1), &error.to_string()))?;
    for label in lists.keys() {
        let key = format!("\"{label}\"");
        let mut uses = text
            .match_indices(&key)
            .map(|(at, _)| text[..at].matches('\n').count() + 1);
        let first = uses.next().unwrap_or(1);
        if !LABELS.contains(&label.as_str()) {
            return Err(refuse(
                first,
                &format!("its keys are {}, not {key}", LABELS.join(", ")),
            ));
        }
        if let Some(second) = uses.next() {
            return Err(refuse(second, &format!("{key} comes twice")));
        }
    }
    let chosen = lists
        .iter()
        .filter(|(label, _)| *label == GENERIC || labels.contains(&label.as_str()));
    let name = |entry: &String| {
        let entry = entry.trim();
        entry
            .strip_prefix("gdb.rocm/")
            .unwrap_or(entry)
            .trim_end_matches(".exp")
            .to_owned()
    };
    Ok(chosen.flat_map(|(_, entries)| entries).map(name).collect())
}

pub(crate) fn write<'a>(path: &Path, failed: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut lists = BTreeMap::from(LABELS.map(|label| (label, Vec::new())));
    lists.insert(
        GENERIC,
        failed.map(|name| format!("gdb.rocm/{name}.exp")).collect(),
    );
    files::replace(
        path,
        serde_json::to_string_pretty(&lists).cannot_at("write", path)? + "\n",
    )
}
