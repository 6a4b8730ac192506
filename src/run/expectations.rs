//! A run's expectations: where they come from, which of them name nothing, and which would excuse
//! its failures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::config::RunConfig;
use crate::dejagnu::ignore_list;
use crate::expectation::{ExpectationEntry, Expectations, file};
use crate::job::Settings;
use crate::machine::target::Target;
use crate::results::check::{Check, Verdict};
use crate::results::format::{CaseResult, RunResults, Status};
use crate::results::test_id::TestId;
use crate::results::toolchain::Toolchain;
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::console::say;
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::text::one_line;
use crate::targets::BACKENDS;

const SUITES_FILE: &str = "expectations.toml";

/// The checkout's file or else the built-in one, then those that the flags name. `jobs` are
/// those of all shards.
pub(super) fn read(config: &RunConfig, jobs: &[&TestId]) -> CommandResult<Expectations> {
    let mut entries = Vec::new();
    let mut paths: Vec<PathBuf> = Vec::new();
    let in_checkout = config
        .suite
        .checkout
        .as_ref()
        .map(|root| root.join(SUITES_FILE));
    match in_checkout.filter(|path| path.exists()) {
        Some(path) => {
            entries.extend(file::parse(SUITES_FILE, &files::read_text(&path)?)?);
            paths.push(path);
        }
        None => {
            let name = format!("the built-in {SUITES_FILE}");
            entries.extend(file::parse(&name, config.catalog.built_in.expectations)?);
        }
    }
    for path in &config.expectation_files {
        if paths.iter().any(|read| files::is_same(read, path)) {
            continue;
        }
        let name = path.display().to_string();
        entries.extend(file::parse(&name, &files::read_text(path)?)?);
        paths.push(path.clone());
    }
    check_targets(&entries)?;
    if let Some(output) = &config.extras.expectations
        && paths.iter().any(|read| files::is_same(read, output))
    {
        return refuse(format!(
            "--output-expectations would replace the entries of {}; name another file",
            output.display()
        ));
    }
    let mut list = config.ignore_list.clone();
    if list.is_none()
        && !config.excuses_nothing
        && let Some(path) = config.testsuite.trees_ignore_list(&config.setup, jobs)?
    {
        say!(
            "note: using the ROCm tree's ignore list, {}",
            path.display()
        );
        list = Some(path);
    }
    let ignored = match &list {
        Some(path) => ignore_list::read(path, jobs, &config.testsuite.toolchains)?,
        None => BTreeSet::new(),
    };
    if config.excuses_nothing {
        return Ok(Expectations::default());
    }
    Ok(Expectations::new(entries, ignored))
}

fn check_targets(entries: &[ExpectationEntry]) -> CommandResult {
    let names: Vec<&str> = BACKENDS.iter().map(|backend| backend.name()).collect();
    for entry in entries {
        if let Some(glob) = entry.when.unknown_target(&names) {
            return refuse(format!(
                "{}: no target matches {:?}; there are {}",
                entry.site,
                glob.as_str(),
                names.join(", ")
            ));
        }
    }
    Ok(())
}

/// The entries that this run shows to be stale or mistyped.
pub(super) fn warnings(
    config: &RunConfig,
    settings: &Settings,
    results: &RunResults,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for case in results.with_status(Status::Passed) {
        if settings.expectations.ignores(&case.id) {
            warnings.push(format!("{} is on the ignore list, and passed", case.id));
        }
    }
    let known = known_tests(config, results);
    let entries = settings.expectations.entries();
    let reach = reach_of_entries(&settings.expectations, &known, &settings.target, results);
    for (entry, reach) in entries.iter().zip(reach) {
        let complaint = match reach.names_a_test {
            true => names_no_check(entry, &reach),
            false => names_no_test(entry, &known, results),
        };
        if let Some(complaint) = complaint {
            warnings.push(format!("{}: {complaint}", entry.site));
        }
    }
    warnings.dedup();
    warnings
}

/// Selected or not. The testsuite's files are known only to a run that has used it.
fn known_tests(config: &RunConfig, results: &RunResults) -> Vec<TestId> {
    let cases = config.catalog.cases.iter();
    let mut known: Vec<TestId> = cases.map(|case| TestId::new(case.name)).collect();
    if results.cases.iter().any(|case| !case.id.is_case())
        && let Ok(Some(testsuite)) = config.testsuite.open(&config.setup)
    {
        for script in &testsuite.scripts {
            known.extend(Toolchain::ALL.map(|toolchain| TestId::of_script(script, toolchain)));
        }
    }
    known
}

fn names_no_test(
    entry: &ExpectationEntry,
    known: &[TestId],
    results: &RunResults,
) -> Option<String> {
    let glob = entry.case.as_str();
    // The entry may be meant for the file, so this is worth saying only when the case is red.
    let mut failed = results.with_status(Status::Failed).map(|case| &case.id);
    if let Some(port) = failed.find(|id| id.is_case() && entry.case.matches(&id.script())) {
        let name = port.as_str();
        return Some(format!(
            "{glob:?} means DejaGnu's file; the case is {name:?}"
        ));
    }
    let has_folder_or_glob = glob.contains(['/', '*']);
    let looks_like_a_file = has_folder_or_glob && glob.contains(['/', '.', '@']);
    let are_files_unknown = known.iter().all(TestId::is_case);
    if looks_like_a_file && are_files_unknown {
        return None;
    }
    Some(format!("no case matches {glob:?}"))
}

/// What a run showed of the tests that one entry names.
#[derive(Clone, Default)]
struct EntryReach<'a> {
    names_a_test: bool,
    not_run: BTreeSet<String>,
    ran: Vec<&'a str>,
    /// It matched a check, or one of the tests could not show whether it does.
    may_be_right: bool,
    /// A result that was not tested may stand for several checks, whose names are then unknown.
    has_untested_parts: bool,
}

/// It goes from each test to its entries, since a list may have thousands.
fn reach_of_entries<'a>(
    expectations: &Expectations,
    known: &[TestId],
    target: &Target,
    results: &'a RunResults,
) -> Vec<EntryReach<'a>> {
    let mut all = vec![EntryReach::default(); expectations.entries().len()];
    for id in known {
        for (place, _) in expectations.about(id) {
            all[place].names_a_test = true;
            all[place].not_run.insert(id.script());
        }
    }
    for case in &results.cases {
        let own = expectations.of_job(&case.id);
        let checks = case.attempts.iter().flat_map(|attempt| &attempt.checks);
        let matched = checks.flat_map(|check| own.naming(&check.name));
        let matched: BTreeSet<usize> = matched.map(|(own_place, _)| own_place).collect();
        let facts = case.decisive().filter(|_| !tested_nothing(case));
        let facts = facts.map(|attempt| attempt.facts(target));
        let has_untested_parts = !case.checks().iter().all(|check| check.verdict.was_tested());
        for (own_place, (place, entry)) in expectations.about(&case.id).enumerate() {
            let reach = &mut all[place];
            // A crash or a timeout has a check of its own only when it happens.
            let names_a_breakdown = entry.may_pass && !entry.expected.covers.is_empty();
            reach.may_be_right |= matched.contains(&own_place)
                || names_a_breakdown
                || !facts.as_ref().is_some_and(|facts| entry.when.holds(facts));
            reach.has_untested_parts |= has_untested_parts;
            reach.not_run.remove(&case.id.script());
            reach.ran.push(case.id.as_str());
        }
    }
    all
}

/// Only a run of all the tests that the entry names can show that none of them makes the check.
fn names_no_check(entry: &ExpectationEntry, reach: &EntryReach) -> Option<String> {
    let glob = entry.check.as_ref()?.as_str();
    let caveat = match reach.has_untested_parts {
        true => "; if it is in a part that cannot run here, give the entry a `when`",
        false => "",
    };
    (!reach.may_be_right && reach.not_run.is_empty()).then(|| {
        format!(
            "no check of {} matched {glob:?}{caveat}",
            reach.ran.join(", ")
        )
    })
}

/// A failed case counts, since a mistyped entry may be why it is red.
fn tested_nothing(case: &CaseResult) -> bool {
    match case.status {
        Status::Failed => false,
        Status::NotRun => true,
        _ => !case.checks().iter().any(|check| check.verdict.was_tested()),
    }
}

/// Writes the entries that would excuse the run's failures to `path`, or for `-` prints them.
pub(super) fn write_excuses(path: &Path, target: &Target, results: &RunResults) -> Result<()> {
    let mut parts = Vec::new();
    for case in results.with_status(Status::Failed) {
        parts.extend(excuses(case, target));
    }
    let text = parts.join("\n");
    if path != Path::new("-") {
        return files::write_through(path, text);
    }
    if !text.is_empty() {
        say!("\n{}", text.trim_end());
    }
    Ok(())
}

fn excuses(case: &CaseResult, target: &Target) -> Vec<String> {
    let mut by_name: BTreeMap<&str, Vec<&Check>> = BTreeMap::new();
    for check in case.attempts.iter().flat_map(|attempt| &attempt.checks) {
        by_name.entry(&check.name).or_default().push(check);
    }
    let mut excuses = Vec::new();
    for attempt in &case.attempts {
        let facts = attempt.facts(target);
        for check in attempt.failures() {
            let excuse = match check.verdict {
                Verdict::XPass | Verdict::KPass => format!(
                    "# Take out the expectation of {}\n",
                    one_line(&format!("{}: {}, which passed", case.id, check.name))
                ),
                _ => file::excuse(&case.id, &check.name, &by_name[&*check.name], &facts),
            };
            if !excuses.contains(&excuse) {
                excuses.push(excuse);
            }
        }
    }
    excuses
}
