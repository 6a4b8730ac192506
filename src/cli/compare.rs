//! `compare`: what changed between two runs.

use std::collections::BTreeMap;
use std::path::Path;

use super::say;
use crate::event::Verdict;
use crate::report::{SUMMARY_FILE, read_summary};
use crate::text::{count, one_line};
use crate::{Error, Result, files};

/// By name, and by which use of that name it is.
type Results = BTreeMap<(String, usize), Verdict>;

/// The headings, and whether what stands under each is a regression.
const KINDS: [(&str, bool); 6] = [
    ("New failures", true),
    ("Vanished", true),
    ("No longer tested", true),
    ("Fixed", false),
    ("Still failing", false),
    ("Failures that vanished or are no longer tested", false),
];

fn read(path: &Path) -> Result<(Results, String)> {
    let file = if path.is_dir() {
        path.join(SUMMARY_FILE)
    } else {
        path.into()
    };
    let text = files::read_text(&file)?;
    let mut results = Results::new();
    for (name, verdict) in read_summary(&text) {
        let uses = results
            .range((name.clone(), 0)..(name.clone(), usize::MAX))
            .next_back()
            .map_or(0, |((_, last), _)| last + 1);
        results.insert((name, uses), verdict);
    }
    if results.is_empty() {
        return Err(Error::Setup(format!("{} holds no results", file.display())));
    }
    let target = text
        .lines()
        .find_map(|line| line.strip_prefix("Using target "))
        .unwrap_or("a target that it does not name");
    let description = format!(
        "{}: {} on {target}",
        file.display(),
        count(results.len(), "result")
    );
    Ok((results, one_line(&description)))
}

/// A place in [`KINDS`].
fn kind(old: Option<Verdict>, new: Option<Verdict>) -> Option<usize> {
    let failed = |verdict: Option<Verdict>| verdict.is_some_and(Verdict::is_unexpected);
    let tested = |verdict: Option<Verdict>| verdict.is_some_and(Verdict::was_tested);
    let was_known = matches!(old, Some(Verdict::XFail | Verdict::KFail));
    match new {
        _ if failed(new) => Some(if failed(old) { 4 } else { 0 }),
        Some(Verdict::Pass) => (failed(old) || was_known).then_some(3),
        Some(Verdict::XFail | Verdict::KFail) => (old == Some(Verdict::Pass)).then_some(0),
        _ if failed(old) => Some(5),
        _ => tested(old).then_some(if new.is_none() { 1 } else { 2 }),
    }
}

pub(super) fn compare(old: &Path, new: &Path) -> Result<u8> {
    let ((old, old_description), (new, new_description)) = (read(old)?, read(new)?);
    say!("old: {old_description}\nnew: {new_description}");
    let mut lists: [Vec<String>; KINDS.len()] = Default::default();
    for key in old
        .keys()
        .chain(new.keys().filter(|key| !old.contains_key(key)))
    {
        let (before, after) = (old.get(key).copied(), new.get(key).copied());
        let label = |verdict: Option<Verdict>| verdict.map_or("absent", Verdict::label);
        if let Some(kind) = kind(before, after) {
            lists[kind].push(format!(
                "  {} -> {}: {}",
                label(before),
                label(after),
                one_line(&key.0)
            ));
        }
    }
    let mut regressions = 0;
    for ((heading, is_regression), list) in
        KINDS.iter().zip(lists).filter(|(_, list)| !list.is_empty())
    {
        say!("\n{heading} ({}):\n{}", list.len(), list.join("\n"));
        regressions += if *is_regression { list.len() } else { 0 };
    }
    say!(
        "\n{}",
        if regressions == 0 {
            "No regression.".into()
        } else {
            format!("{}.", count(regressions, "regression"))
        }
    );
    Ok(u8::from(regressions > 0))
}
