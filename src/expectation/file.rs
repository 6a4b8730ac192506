//! Reading `expectations.toml`, and writing entries for it.

use std::collections::BTreeSet;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::when::{AnyOf, When};
use super::{ExpectationEntry, Expected, ExpectedResult, Pattern};
use crate::machine::facts::{Facts, Version};
use crate::results::check::{Cause, Check, Verdict};
use crate::results::test_id::TestId;
use crate::sys::error::{Error, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpectationFile {
    #[serde(default)]
    expect: Vec<Spanned<ExpectTable>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an entry that starts with [[expect]]"
)]
struct ExpectTable {
    case: AnyOf<Pattern>,
    check: Option<AnyOf<Pattern>>,
    result: ExpectedResult,
    #[serde(default)]
    covers: Vec<Cause>,
    #[serde(default)]
    may_pass: bool,
    #[serde(default)]
    when: When,
    reason: String,
}

/// An entry for each case and check that `text` lists. `name` is what messages call the file.
pub(crate) fn parse(name: &str, text: &str) -> Result<Vec<ExpectationEntry>> {
    let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let site_of = |offset| {
        let line = line_ends.partition_point(|&end| end < offset) + 1;
        format!("{name}:{line}")
    };
    let file: ExpectationFile = toml::from_str(text).map_err(|error| {
        let site = site_of(error.span().unwrap_or_default().start);
        Error::BadFile(format!("{site}: {}", error.message().trim_end()))
    })?;

    let mut entries = Vec::new();
    for table in file.expect {
        let site = site_of(table.span().start);
        let table = table.into_inner();
        if table.reason.trim().is_empty() {
            return Err(Error::BadFile(format!("{site}: the reason is empty")));
        }
        if table.may_pass && table.result == ExpectedResult::Skip {
            return Err(Error::BadFile(format!(
                "{site}: a skip never passes, so it takes no `may_pass`"
            )));
        }
        if table.covers.contains(&Cause::Snapshot) {
            return Err(Error::BadFile(format!(
                "{site}: a snapshot that differs needs no `covers`"
            )));
        }
        let checks = match table.check {
            Some(AnyOf(checks)) => checks.into_iter().map(Some).collect(),
            None => vec![None],
        };
        for case in &table.case.0 {
            for check in &checks {
                entries.push(ExpectationEntry {
                    site: site.clone(),
                    case: case.clone(),
                    check: check.clone(),
                    when: table.when.clone(),
                    may_pass: table.may_pass,
                    expected: Expected {
                        outcome: table.result,
                        reason: table.reason.trim().into(),
                        covers: table.covers.clone(),
                    },
                });
            }
        }
    }
    Ok(entries)
}

/// The entry that excuses the failures among `results`, which are those of the check `name`.
pub(crate) fn excuse(id: &TestId, name: &str, results: &[&Check], facts: &Facts) -> String {
    let result = if results.iter().any(|check| check.verdict == Verdict::Pass) {
        // Expecting a failure would make the passes red.
        "skip"
    } else if results.iter().any(|check| check.is_a_crash()) {
        "kfail"
    } else {
        "xfail"
    };
    let glob = |text: &str| Value::from(Pattern::escape(text));
    let mut text = format!(
        "[[expect]]\ncase = {}\ncheck = {}\nresult = \"{result}\"\n",
        glob(id.as_str()),
        glob(name)
    );
    let causes: BTreeSet<_> = results.iter().filter_map(|one| one.breakdown()).collect();
    if !causes.is_empty()
        && let Ok(covers) = Value::try_from(causes)
    {
        text += &format!("covers = {covers}\n");
    }
    let mut when = format!(
        "target = {}, architecture = {}",
        glob(&facts.target),
        glob(&facts.architecture)
    );
    if facts.emulated {
        when += ", emulated = true";
    }
    if facts.debugger_version != Version::default() {
        when += &format!(", debugger = \"{}\"", facts.debugger_version);
    }
    text + &format!("when = {{ {when} }}\nreason = \"Not explained yet\"\n")
}
