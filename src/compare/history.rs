//! `history`: the tests that were not steady over many runs.
//!
//! The runs are read one at a time, and of each test only a few numbers are kept. So memory grows
//! with the largest run, and not with the number of runs.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::stored_run::{StoredRun, SummaryFile, results_file};
use crate::results::check::title;
use crate::results::format::{CaseResult, Status};
use crate::results::masking::without_places;
use crate::results::test_id::TestId;
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::console::say;
use crate::sys::text::{count, one_line};

/// A test has slowed if the median of its last times is above that of its first by both of these.
const SLOWER_BY_FACTOR: f64 = 1.5;
const SLOWER_BY_SECONDS: f64 = 1.0;
const FIRST_TIMES: usize = 5;
const LAST_TIMES: usize = 3;

/// Nights on which a test failed, with no pass between them. Both ends are indexes of nights.
#[derive(Clone, Copy)]
struct FailingSpell {
    first: usize,
    last: usize,
    nights: usize,
}

#[derive(Default)]
struct TestHistory {
    /// On how many it was tested.
    nights: usize,
    /// The spell that has not ended.
    failing: Option<FailingSpell>,
    /// A hash of the checks that failed last, and the night on which they last changed.
    failures: u64,
    failures_changed: Option<usize>,
    /// The first spell that has ended, and how many there were, of how many nights in all.
    first_spell: Option<FailingSpell>,
    spells: usize,
    nights_in_spells: usize,
    /// The first night on which it passed only when it was retried, and how many there were.
    first_retry: Option<usize>,
    retries: usize,
    /// Its first and its last times, on nights on which it passed.
    seconds: Vec<f64>,
}

/// `paths` are output folders or `gdb.sum` files.
pub(crate) fn history(paths: &[PathBuf]) -> CommandResult {
    let paths = oldest_first(paths);
    // A `gdb.sum` does not name a test as `results.json` does, so the two cannot be mixed.
    let are_all_ours = paths.iter().all(|path| results_file(path).is_some());
    let mut tests: BTreeMap<TestId, TestHistory> = BTreeMap::new();
    let mut first_target = None;
    for (night, path) in paths.iter().enumerate() {
        let run = match are_all_ours {
            true => StoredRun::read(path)?,
            false => StoredRun::of_summary(&SummaryFile::read(path)?.parse()?),
        };
        if let Some(target) = &run.target
            && let (first, first_path) = first_target.get_or_insert((target.clone(), path))
            && first != target
        {
            let (first_path, path) = (first_path.display(), path.display());
            return refuse(format!(
                "{first_path} ran on {first}, and {path} on {target}"
            ));
        }
        for case in &run.cases {
            tests.entry(case.id.clone()).or_default().add(night, case);
        }
    }
    let names: Vec<String> = paths.iter().map(|it| it.display().to_string()).collect();
    let mut unsteady: Vec<_> = tests
        .iter()
        .map(|(id, test)| (test, id, test.describe(&names)))
        .collect();
    unsteady.retain(|(.., findings)| !findings.is_empty());
    // The newest failures come last, where they stay on the screen.
    unsteady.sort_by_key(|(test, ..)| {
        test.failing
            .map(|spell| test.failures_changed.unwrap_or(spell.first))
    });
    for (_, id, findings) in &unsteady {
        say!("{}", one_line(&format!("{id:<40} {}", findings.join("; "))));
    }
    let target = first_target.map_or(String::new(), |(target, _)| format!(" on {target}"));
    say!(
        "{}",
        one_line(&format!(
            "{} of {} not steady in {}{target}, from {} to {}.",
            unsteady.len(),
            count(tests.len(), "test"),
            count(names.len(), "night"),
            names[0],
            names[names.len() - 1],
        ))
    );
    Ok(())
}

/// A shell sorts `night-10` before `night-9`, so the runs' own dates count, if all have one.
fn oldest_first(paths: &[PathBuf]) -> Vec<&Path> {
    let dated = paths
        .iter()
        .map(|path| (SummaryFile::date(path), path.as_path()));
    let mut dated: Vec<_> = dated.collect();
    if dated.iter().all(|(date, _)| date.is_some()) {
        dated.sort_by_key(|(date, _)| *date);
    }
    dated.into_iter().map(|(_, path)| path).collect()
}

fn hash_of_failures(case: &CaseResult) -> u64 {
    let failures = case.attempts.iter().flat_map(|attempt| attempt.failures());
    let mut titles: Vec<String> = failures
        .map(|check| without_places(&title(check)))
        .collect();
    titles.sort();
    titles.dedup();
    let mut hasher = DefaultHasher::new();
    titles.hash(&mut hasher);
    hasher.finish()
}

fn median(times: &[f64]) -> f64 {
    let mut times = times.to_vec();
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2]
}

impl TestHistory {
    fn add(&mut self, night: usize, case: &CaseResult) {
        match case.status {
            Status::NotRun | Status::Unsupported => return,
            Status::Failed | Status::Ignored => self.add_failure(night, hash_of_failures(case)),
            Status::Flaky => {
                self.end_spell();
                self.first_retry.get_or_insert(night);
                self.retries += 1;
            }
            Status::Passed => {
                self.end_spell();
                if self.seconds.len() == FIRST_TIMES + LAST_TIMES {
                    self.seconds.remove(FIRST_TIMES);
                }
                self.seconds
                    .extend(case.decisive().map(|it| it.seconds_testing()));
            }
        }
        self.nights += 1;
    }

    fn add_failure(&mut self, night: usize, failures: u64) {
        if self.failing.is_some() && failures != self.failures {
            self.failures_changed = Some(night);
        }
        self.failures = failures;
        let spell = self.failing.get_or_insert(FailingSpell {
            first: night,
            last: night,
            nights: 0,
        });
        spell.last = night;
        spell.nights += 1;
    }

    fn end_spell(&mut self) {
        if let Some(spell) = self.failing.take() {
            self.first_spell.get_or_insert(spell);
            self.spells += 1;
            self.nights_in_spells += spell.nights;
            self.failures_changed = None;
        }
    }

    /// What is not steady about it. `names` are those of the nights.
    fn describe(&self, names: &[String]) -> Vec<String> {
        let mut findings = Vec::new();
        if let Some(spell) = self.failing {
            let since = format!("{} ({})", names[spell.first], count(spell.nights, "night"));
            findings.push(match spell.nights == self.nights && self.nights > 1 {
                true => format!("has never passed since {since}"),
                false => format!("failing since {since}"),
            });
            let changed = self.failures_changed.map(|night| &names[night]);
            findings.extend(changed.map(|night| format!("in other checks since {night}")));
        }
        // One longer spell is a fault that was mended. Any other failure that went away is a flake.
        let mended = self
            .first_spell
            .filter(|spell| self.spells == 1 && spell.nights > 1);
        let (flakes, first_spell) = match mended {
            Some(FailingSpell { first, last, .. }) => {
                findings.push(format!("failed from {} to {}", names[first], names[last]));
                (self.retries, None)
            }
            None => (self.retries + self.nights_in_spells, self.first_spell),
        };
        let firsts = first_spell
            .map(|spell| spell.first)
            .into_iter()
            .chain(self.first_retry);
        if let Some(first) = firsts.min() {
            let nights = count(self.nights, "night");
            findings.push(format!(
                "flaky on {flakes} of {nights}, first on {}",
                names[first]
            ));
        }
        findings.extend(self.slowing());
        findings
    }

    fn slowing(&self) -> Option<String> {
        // One slow night may be a busy machine.
        let last_count = (self.seconds.len() / 2).min(LAST_TIMES);
        if last_count < 2 {
            return None;
        }
        let (first, last) = self.seconds.split_at(self.seconds.len() - last_count);
        let (was, is) = (median(first), median(last));
        (is > was * SLOWER_BY_FACTOR && is > was + SLOWER_BY_SECONDS)
            .then(|| format!("slowed from {was:.1} s to {is:.1} s"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::causes::tests::{failed, test};
    use crate::results::check::Check;

    /// A letter for each night: a digit passes in that many seconds, `F` and `G` fail in different
    /// checks, `r` passes when retried, and `-` does not run.
    fn findings(nights: &str) -> String {
        let mut history = TestHistory::default();
        for (night, letter) in nights.chars().enumerate() {
            let mut case = match letter {
                'F' | 'G' => test("a", [failed(&letter.to_string(), "1", "2")]),
                _ => test("a", [Check::passed("one")]),
            };
            case.attempts[0].seconds = letter.to_digit(10).unwrap_or(1).into();
            case.status = match letter {
                'r' => Status::Flaky,
                '-' => Status::NotRun,
                _ => case.status,
            };
            history.add(night, &case);
        }
        let names: Vec<String> = (0..nights.len()).map(|night| format!("n{night}")).collect();
        history.describe(&names).join("; ")
    }

    #[test]
    fn a_failure_is_dated() {
        assert_eq!(findings("11F-FF"), "failing since n2 (3 nights)");
        assert_eq!(findings("1FF11"), "failed from n1 to n2");
        assert_eq!(
            findings("FFGG"),
            "has never passed since n0 (4 nights); in other checks since n2"
        );
    }

    #[test]
    fn flakes_are_counted() {
        assert_eq!(findings("1F1r1FF1"), "flaky on 4 of 8 nights, first on n1");
        assert_eq!(
            findings("r11F"),
            "failing since n3 (1 night); flaky on 1 of 4 nights, first on n0"
        );
    }

    #[test]
    fn only_a_lasting_rise_is_a_slowing() {
        assert_eq!(findings("2222222222666"), "slowed from 2.0 s to 6.0 s");
        for steady in ["2222222222229", "2222299222222", "2229", "5555556667"] {
            assert_eq!(findings(steady), "", "{steady}");
        }
    }
}
