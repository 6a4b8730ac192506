//! `compare`: what changed between two runs.
//!
//! The lines of the two `gdb.sum` files are paired, since every run has that file. Where a run
//! also has `results.json`, its evidence says which failures have the same cause.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::cause_index::{CauseIndex, check_name};
use super::earlier_run::EarlierRun;
use super::pairing::{self, LinePair};
use super::stored_run::{StoredRun, SummaryFile, is_compared, results_file, script_of};
use crate::causes::SymptomKind;
use crate::dejagnu::summary::{GdbSum, SummaryEntry, SummaryLabel};
use crate::results::check::Verdict;
use crate::results::format::{CaseResult, Status};
use crate::sys::command_error::{CommandResult, fail_if, refuse};
use crate::sys::console::say;
use crate::sys::text::{count, one_line};

/// Which tests are compared.
pub(crate) struct TestScope<'a> {
    /// Those whose names hold one of these, unless there are none.
    pub filters: &'a [String],
    pub only_common: bool,
}

/// In the order in which they are shown. The last stay on the screen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum ResultChange {
    #[strum(to_string = "Still failing")]
    StillFailing,
    #[strum(to_string = "Failures that vanished or are no longer tested")]
    FailureGone,
    Fixed,
    #[strum(to_string = "Became flaky")]
    BecameFlaky,
    #[strum(to_string = "Tests that did not run; --only-common leaves them out")]
    NotRun,
    #[strum(to_string = "No longer tested")]
    NoLongerTested,
    Vanished,
    #[strum(to_string = "New errors")]
    NewError,
    #[strum(to_string = "Failures that now fail in another way")]
    OtherFailure,
    #[strum(to_string = "Failures in which the debugger now crashes")]
    NewCrash,
    #[strum(to_string = "New failures")]
    NewFailure,
}

impl ResultChange {
    fn is_regression(self) -> bool {
        self >= Self::NotRun
    }

    fn of_pair(pair: &LinePair) -> Option<Self> {
        let old = pair.old.map(|entry| entry.outcome);
        let new = pair.new.map(|entry| entry.outcome);
        let verdict = |outcome| match outcome {
            Some(SummaryLabel::Result(verdict)) => Some(verdict),
            _ => None,
        };
        match (old, new) {
            (Some(SummaryLabel::Error), Some(_)) => Some(Self::StillFailing),
            (Some(SummaryLabel::Error), None) => Some(Self::Fixed),
            (None, Some(SummaryLabel::Error)) => Some(Self::NewError),
            _ => Self::of_verdicts(verdict(old), verdict(new)),
        }
    }

    fn of_verdicts(old: Option<Verdict>, new: Option<Verdict>) -> Option<Self> {
        use Verdict::{Fail, KFail, KPass, Pass, Unresolved, Unsupported, Untested, XFail, XPass};
        match (old, new) {
            (Some(Fail | Unresolved), Some(Fail | Unresolved)) => Some(Self::StillFailing),
            (Some(Fail | Unresolved | XPass | KPass), Some(XPass | KPass)) => {
                Some(Self::StillFailing)
            }
            (_, Some(Fail | Unresolved | XPass | KPass)) => Some(Self::NewFailure),
            (Some(Pass | XPass | KPass), Some(XFail | KFail)) => Some(Self::NewFailure),
            (_, Some(XFail | KFail)) => None,
            (None | Some(Pass | Untested | Unsupported), Some(Pass)) => None,
            (_, Some(Pass)) => Some(Self::Fixed),
            (None | Some(Untested | Unsupported), _) => None,
            (Some(Fail | Unresolved), _) => Some(Self::FailureGone),
            (_, None) => Some(Self::Vanished),
            (_, Some(Untested | Unsupported)) => Some(Self::NoLongerTested),
        }
    }
}

/// One line of the output.
struct ChangedLine<'a> {
    change: ResultChange,
    text: String,
    /// Its variation and its file.
    test: (&'a str, Option<&'a str>),
    /// Its cause among those of the new run.
    group: Option<usize>,
    is_consequence: bool,
    /// How many lines it stands for besides its own.
    followers: usize,
}

impl ChangedLine<'_> {
    fn plain(change: ResultChange, text: String) -> Self {
        Self {
            change,
            text,
            test: ("", None),
            group: None,
            is_consequence: false,
            followers: 0,
        }
    }
}

struct RunComparison<'a> {
    old: CauseIndex<'a>,
    new: CauseIndex<'a>,
    /// Whether both runs say why their checks failed.
    has_evidence: bool,
    /// The new run's variation, if each run has only one.
    only_variation: Option<&'a str>,
}

pub(crate) fn compare(old_path: &Path, new_path: &Path, scope: &TestScope) -> CommandResult {
    let (old_file, new_file) = (SummaryFile::read(old_path)?, SummaryFile::read(new_path)?);
    let (mut old, mut new) = (old_file.parse()?, new_file.parse()?);
    let stored = |path, summary: &GdbSum| match results_file(path) {
        Some(_) => StoredRun::read(path),
        None => Ok(StoredRun::of_summary(summary)),
    };
    let earlier = EarlierRun::new(String::new(), stored(old_path, &old)?);
    let mut later = stored(new_path, &new)?;
    scope.narrow(&mut old, &mut new)?;
    say!("old: {}", describe(&old, &old_file.path));
    say!("new: {}", describe(&new, &new_file.path));

    later.cases.iter_mut().for_each(|case| earlier.mark(case));
    let comparison = RunComparison {
        old: CauseIndex::of(earlier.run()),
        new: CauseIndex::of(&later),
        has_evidence: earlier.run().has_evidence && later.has_evidence,
        only_variation: match (&old.variations[..], &new.variations[..]) {
            ([_], [only]) => Some(only),
            _ => None,
        },
    };
    let compared: HashSet<&str> = new.entries.iter().filter_map(script_of).collect();
    let flakes = later
        .cases
        .iter()
        .filter(|case| compared.contains(&*case.id.script()));
    let mut lines: Vec<_> = flakes
        .filter_map(|case| new_flake(case, &earlier))
        .collect();
    if new.core_files > old.core_files {
        let text = format!("{} -> {}: core files", old.core_files, new.core_files);
        lines.push(ChangedLine::plain(ResultChange::NewError, text));
    }
    if new.is_cut_off && !old.is_cut_off {
        let text = "the new run did not finish".into();
        lines.push(ChangedLine::plain(ResultChange::NewError, text));
    }
    lines.extend(comparison.changed_lines(old.entries, &new.entries));
    comparison.print(&lines, later.has_evidence);
    fail_if(lines.iter().any(|line| line.change.is_regression()))
}

impl TestScope<'_> {
    fn narrow<'a>(&self, old: &mut GdbSum<'a>, new: &mut GdbSum<'a>) -> CommandResult {
        let scripts = |it: &GdbSum<'a>| it.entries.iter().filter_map(script_of).collect();
        let (of_old, of_new): (HashSet<_>, HashSet<_>) = (scripts(old), scripts(new));
        let is_whole = self.filters.is_empty() && !self.only_common;
        let is_wanted = |script: &str| {
            (self.filters.is_empty() || self.filters.iter().any(|part| script.contains(part)))
                && (!self.only_common || of_old.contains(script) && of_new.contains(script))
        };
        for summary in [&mut *old, &mut *new] {
            summary.entries.retain(|entry| {
                is_compared(entry) && (is_whole || script_of(entry).is_some_and(is_wanted))
            });
            if !is_whole {
                // A summary counts them for the whole run.
                summary.core_files = 0;
            }
        }
        match old.entries.is_empty() && new.entries.is_empty() {
            true => refuse("--filter or --only-common leaves no test to compare"),
            false => Ok(()),
        }
    }
}

fn describe(summary: &GdbSum, file: &Path) -> String {
    let results = count(summary.result_count(), "result");
    let place = match summary.target {
        Some(target) => target.to_owned(),
        None => summary.variations.join(", "),
    };
    let ending = if summary.is_cut_off { ", cut off" } else { "" };
    one_line(&format!("{}: {results} on {place}{ending}", file.display()))
}

fn new_flake(case: &CaseResult, earlier: &EarlierRun) -> Option<ChangedLine<'static>> {
    let was = earlier.result_of(&case.id).map(|it| it.status);
    (case.status == Status::Flaky && was != Some(Status::Flaky)).then(|| {
        let was = was.map_or("absent".into(), |status| status.to_string());
        ChangedLine::plain(
            ResultChange::BecameFlaky,
            format!("{was} -> FLAKY: {}", case.id),
        )
    })
}

impl<'a> RunComparison<'a> {
    fn changed_lines(
        &self,
        mut old: Vec<SummaryEntry<'a>>,
        new: &[SummaryEntry<'a>],
    ) -> Vec<ChangedLine<'a>> {
        // Two runs of one variation each are compared even if they differ: that is what is asked.
        if let Some(only) = self.only_variation {
            old.iter_mut().for_each(|entry| entry.variation = only);
        }
        let test_of = |entry: &SummaryEntry<'a>| (entry.variation, script_of(entry));
        let ran: HashSet<_> = new.iter().map(test_of).collect();
        let mut not_run: BTreeMap<_, (ResultChange, SummaryEntry)> = BTreeMap::new();
        let mut lines = Vec::new();
        for pair in pairing::pair(&old, new) {
            let (Some(change), Some(entry)) = (self.change_of(&pair), pair.new.or(pair.old)) else {
                continue;
            };
            let test = test_of(&entry);
            if !ran.contains(&test) && test.1.is_some() {
                let noted = not_run
                    .entry(test)
                    .or_insert((ResultChange::FailureGone, entry));
                if change.is_regression() {
                    noted.0 = ResultChange::NotRun;
                }
                continue;
            }
            let failure = pair.new.and_then(|entry| self.new.failure_of(&entry));
            let failure =
                failure.filter(|it| entry.outcome == SummaryLabel::Result(it.check.verdict));
            lines.push(ChangedLine {
                test,
                group: failure.map(|failure| failure.group),
                is_consequence: failure.is_some_and(|failure| failure.is_consequence),
                ..ChangedLine::plain(change, self.text_of(&pair))
            });
        }
        let mut lines = self.without_followers(lines);
        for (change, entry) in not_run.into_values() {
            lines.push(ChangedLine::plain(change, self.name_of_test(&entry)));
        }
        lines
    }

    fn change_of(&self, pair: &LinePair) -> Option<ResultChange> {
        let change = ResultChange::of_pair(pair)?;
        let (ResultChange::StillFailing, Some(old), Some(new)) = (change, pair.old, pair.new)
        else {
            return Some(change);
        };
        let has_crashed = |run: &CauseIndex, entry| {
            let failure = run.failure_of(entry);
            failure.is_some_and(|failure| run.groups[failure.group].kind.is_a_crash())
        };
        // Where only one run has evidence, it may show a crash that the other had too.
        let can_tell = self.has_evidence || (old.outcome, old.text) != (new.outcome, new.text);
        let is_other = self.new.failure_of(&new).is_some_and(|it| !it.check.is_old);
        Some(
            if can_tell && has_crashed(&self.new, &new) && !has_crashed(&self.old, &old) {
                ResultChange::NewCrash
            } else if self.has_evidence && is_other {
                ResultChange::OtherFailure
            } else {
                change
            },
        )
    }

    fn name_of_test(&self, entry: &SummaryEntry) -> String {
        let test = self.new.test_of(entry).or(self.old.test_of(entry));
        let name = test.map_or(script_of(entry).unwrap_or_default(), |test| test.as_str());
        match self.only_variation {
            Some(_) => name.into(),
            None => format!("{}: {name}", entry.variation),
        }
    }

    /// `PASS -> FAIL: test: check`.
    fn text_of(&self, pair: &LinePair) -> String {
        let label = |entry: Option<SummaryEntry>| entry.map_or("absent", |it| it.outcome.label());
        // The shorter text is the one without a remark.
        let entries = pair.new.iter().chain(&pair.old);
        let entry = entries
            .min_by_key(|entry| entry.text.len())
            .expect("a pair has a line");
        let test = self.name_of_test(entry);
        let separator = if test.is_empty() { "" } else { ": " };
        let (old, new) = (label(pair.old), label(pair.new));
        format!("{old} -> {new}: {test}{separator}{}", check_name(entry))
    }

    /// Counts under a failure what only follows from it: later failures, and where it cut its test
    /// short, DejaGnu's errors and the checks that vanished.
    fn without_followers(&self, mut lines: Vec<ChangedLine<'a>>) -> Vec<ChangedLine<'a>> {
        let mut leads = HashMap::new();
        for (place, line) in lines
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is_consequence)
        {
            let Some(group) = line.group else { continue };
            let side = (line.test, line.change.is_regression());
            leads.entry((side, Some(group))).or_insert(place);
            if self.new.groups[group].kind < SymptomKind::WrongAnswer {
                leads.entry((side, None)).or_insert(place);
            }
        }
        let lead_of = |line: &ChangedLine| {
            let side = (line.test, line.change.is_regression());
            let is_mended = matches!(line.change, ResultChange::Fixed | ResultChange::FailureGone);
            let is_news = line.change >= ResultChange::OtherFailure || is_mended;
            let follows = line.is_consequence || (line.group.is_none() && !is_news);
            leads.get(&(side, line.group)).copied().filter(|_| follows)
        };
        let leads: Vec<Option<usize>> = lines.iter().map(lead_of).collect();
        leads
            .iter()
            .flatten()
            .for_each(|&lead| lines[lead].followers += 1);
        let lines = lines.into_iter().zip(leads);
        lines
            .filter_map(|(line, lead)| lead.is_none().then_some(line))
            .collect()
    }

    /// A `gdb.sum` alone says little of a cause, so then only one that is shared gets a heading.
    fn print(&self, lines: &[ChangedLine], knows_causes: bool) {
        let mut sections: BTreeMap<_, BTreeMap<_, Vec<&ChangedLine>>> = BTreeMap::new();
        for line in lines {
            let is_named =
                |&group: &usize| knows_causes || self.new.groups[group].members.len() > 1;
            let section = sections.entry(line.change).or_default();
            section
                .entry(line.group.filter(is_named))
                .or_default()
                .push(line);
        }
        for (change, causes) in &sections {
            say!(
                "\n{change} ({}):",
                causes.values().map(Vec::len).sum::<usize>()
            );
            for (group, lines) in causes {
                if let Some(group) = group {
                    say!("  {}:", one_line(&self.new.groups[*group].summary));
                }
                let margin = if group.is_some() { "    " } else { "  " };
                for line in lines {
                    let followers = match line.followers {
                        0 => String::new(),
                        more => format!(" (and {} after it)", count(more, "line")),
                    };
                    say!("{margin}{}{followers}", one_line(&line.text));
                }
            }
        }
        let regressions = lines.iter().filter(|line| line.change.is_regression());
        let causes: HashSet<_> = regressions.clone().map(|line| line.group).collect();
        match count(regressions.count(), "regression") {
            _ if causes.is_empty() => say!("\nNo regression."),
            all if knows_causes && !causes.contains(&None) => {
                say!("\n{all}, from {}.", count(causes.len(), "cause"));
            }
            all => say!("\n{all}."),
        }
    }
}
