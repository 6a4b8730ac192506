//! What a run prints when it has ended: each cause once, then the causes with their tests, then
//! the totals. What matters most comes last, since that is what stays on the screen.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::console::{painted, tally};
use super::github;
use super::words::{headline, test_names, totals};
use crate::causes::{self, FailureGroup, excerpt};
use crate::results::check::{Check, title};
use crate::results::event::SnapshotState;
use crate::results::format::{RunResults, Status};
use crate::sys::console::say;
use crate::sys::text::{count, invoked_as, one_line, printable, quote};

const MOST_EXAMPLES: usize = 30;
/// Of one example.
const MOST_CHECKS_SHOWN: usize = 8;
const WIDTH_OF_LISTS: usize = 100;
const BOLD: Style = Style::new().bold();

/// `out` is the output folder, as the user named it.
pub(crate) fn print_summary(results: &RunResults, out: &Path) {
    let summary = RunSummary {
        results,
        groups: causes::group(&results.cases),
        out,
        program: &quote(invoked_as()),
    };
    say!("{summary}");
    github::report(results, &summary.groups);
}

struct RunSummary<'a> {
    results: &'a RunResults,
    groups: Vec<FailureGroup<'a>>,
    out: &'a Path,
    program: &'a str,
}

impl fmt::Display for RunSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_warnings(f)?;
        for group in most_pressing_last(&self.groups[..self.groups.len().min(MOST_EXAMPLES)]) {
            self.write_example(group, f)?;
        }
        let disagreements = self.results.disagreements();
        if !disagreements.is_empty() {
            writeln!(f, "\nPorts that disagree with their originals:")?;
            for line in disagreements {
                writeln!(f, "  {}", one_line(&line))?;
            }
        }
        self.write_stop(f)?;
        self.write_causes(f)?;
        self.write_totals(f)
    }
}

fn most_pressing_last<'a>(groups: &'a [FailureGroup<'a>]) -> Vec<&'a FailureGroup<'a>> {
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by_key(|group| Reverse(group.standing()));
    groups
}

fn write_check(check: &Check, evidence: &str, f: &mut impl Write) -> fmt::Result {
    writeln!(f, "  {BOLD}{}: {}{BOLD:#}", check.verdict, title(check))?;
    for line in evidence.lines() {
        let style = match line.get(..5) {
            Some("    +") => AnsiColor::Green.on_default(),
            Some("    -") => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        writeln!(f, "{style}{line}{style:#}")?;
    }
    Ok(())
}

/// Breaks a list into indented lines, at its spaces.
fn write_wrapped(list: &str, f: &mut impl Write) -> fmt::Result {
    let mut line = String::new();
    for item in list.split_inclusive(", ") {
        if !line.is_empty() && line.len() + item.len() > WIDTH_OF_LISTS {
            writeln!(f, "      {}", std::mem::take(&mut line).trim_end())?;
        }
        line += item;
    }
    writeln!(f, "      {line}")
}

impl RunSummary<'_> {
    fn write_warnings(&self, f: &mut impl Write) -> fmt::Result {
        let yellow = AnsiColor::Yellow.on_default();
        let mut warn = |text: &str| writeln!(f, "{yellow}warning:{yellow:#} {}", printable(text));
        for case in &self.results.cases {
            let Some(attempt) = case.decisive() else {
                continue;
            };
            for name in &attempt.duplicate_names {
                warn(&format!("DUPLICATE check name in {}: {name}", case.id))?;
            }
            for name in &attempt.names_with_paths {
                warn(&format!("PATH in a check name of {}: {name}", case.id))?;
            }
            for warning in &attempt.warnings {
                warn(&format!("{}: {warning}", case.id))?;
            }
        }
        self.results.warnings.iter().try_for_each(|it| warn(it))
    }

    fn write_example(&self, group: &FailureGroup, f: &mut impl Write) -> fmt::Result {
        let example = group.example();
        let case = example.case;
        writeln!(
            f,
            "\n{BOLD}Cause: {}{BOLD:#}",
            headline(self.results, group)
        )?;
        let name = one_line(case.id.as_str());
        writeln!(f, "{} {BOLD}{name}{BOLD:#}", painted(case.status, 0))?;
        let mut last_evidence = String::new();
        for check in example.checks.iter().take(MOST_CHECKS_SHOWN) {
            // The variants of a case often fail in the very same words.
            let evidence = excerpt(check);
            write_check(
                check,
                if evidence == last_evidence {
                    ""
                } else {
                    &evidence
                },
                f,
            )?;
            last_evidence = evidence;
        }
        let left_out = example.checks.len().saturating_sub(MOST_CHECKS_SHOWN);
        if let more @ 1.. = left_out + example.consequences.len() {
            writeln!(
                f,
                "  and {more} more, in {}",
                self.out.join("gdb.log").display()
            )?;
        }
        if let Some(core) = group.core() {
            let core = one_line(&self.out.join(core).to_string_lossy());
            writeln!(f, "  core: {core} (one is kept for each cause)")?;
        }
        if let Some(made_by) = &case.made_by {
            writeln!(f, "  made by {made_by}")?;
        }
        writeln!(f, "  rerun: {}", one_line(&case.rerun))
    }

    fn write_stop(&self, f: &mut impl Write) -> fmt::Result {
        let Some(why) = &self.results.stopped else {
            return Ok(());
        };
        writeln!(f, "\nThe run stopped: {}", printable(why.trim_end()))?;
        let mut never_started = Vec::new();
        for case in &self.results.cases {
            let started = case.attempts.last().filter(|attempt| attempt.seconds > 0.0);
            let last_check = started.and_then(|attempt| attempt.checks.last());
            match last_check.filter(|check| check.is_of_a_stopped_run()) {
                Some(check) => {
                    let name = one_line(case.id.as_str());
                    let seconds = case.seconds();
                    writeln!(f, "Running when it stopped: {name}, for {seconds:.1} s")?;
                    write!(f, "{}", excerpt(check))?;
                }
                None if case.status == Status::NotRun => never_started.push(case.id.as_str()),
                None => {}
            }
        }
        if !never_started.is_empty() {
            let names = one_line(&never_started.join(", "));
            writeln!(f, "{}: {names}", painted(Status::NotRun, 0))?;
        }
        Ok(())
    }

    fn write_causes(&self, f: &mut impl Write) -> fmt::Result {
        if !self.groups.is_empty() {
            writeln!(f, "\n{BOLD}{}:{BOLD:#}", count(self.groups.len(), "cause"))?;
        }
        for group in most_pressing_last(&self.groups) {
            writeln!(f, "  {}", headline(self.results, group))?;
            write_wrapped(&test_names(group), f)?;
        }
        if self.groups.len() > MOST_EXAMPLES {
            writeln!(
                f,
                "{MOST_EXAMPLES} of them are shown above, and all in report.html."
            )?;
        }
        Ok(())
    }

    fn write_totals(&self, f: &mut impl Write) -> fmt::Result {
        let results = self.results;
        writeln!(f, "\n{}", totals(results))?;
        writeln!(f, "Checks: {}", tally(results.checks()))?;
        let attempts = results.cases.iter().flat_map(|case| &case.attempts);
        let states: BTreeMap<_, _> = attempts.flat_map(|attempt| &attempt.snapshots).collect();
        let review = format!("{} review --from {}", self.program, quote(self.out));
        for (state, news) in [
            (SnapshotState::Updated, "updated".into()),
            (
                SnapshotState::Pending,
                format!("pending; in a checkout, see `{review}`"),
            ),
        ] {
            if let number @ 1.. = states.values().filter(|found| ***found == state).count() {
                writeln!(f, "{} {news}", count(number, "snapshot"))?;
            }
        }
        if let Some(why) = results.why_untested().filter(|_| results.exit_code() == 2) {
            let (first, rest) = why.split_at(1);
            writeln!(f, "{}{rest}, which is no success.", first.to_uppercase())?;
        }
        write!(f, "Reports: {}", self.out.join("report.html").display())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::nightly;
    use crate::results::check::Verdict;
    use crate::results::format::StopCause;

    fn printed(results: &RunResults) -> String {
        let summary = RunSummary {
            results,
            groups: causes::group(&results.cases),
            out: Path::new("out"),
            program: "rocgdb-tests",
        };
        anstream::adapter::strip_str(&summary.to_string()).to_string()
    }

    #[test]
    fn a_nightly_with_three_causes() {
        insta::assert_snapshot!(printed(&nightly()));
    }

    #[test]
    fn old_failures_come_before_new_ones() {
        let mut results = nightly();
        results.baseline = Some("yesterday".into());
        for case in &mut results.cases {
            let is_old = case.id.as_str().contains("header") || case.id.as_str() == "crash-1";
            (case.attempts[0].checks.iter_mut()).for_each(|check| check.is_old = is_old);
        }
        insta::assert_snapshot!(printed(&results));
    }

    #[test]
    fn a_stopped_run_names_what_was_running() {
        let mut results = nightly();
        results.stop(StopCause::Signal, "it was interrupted".into());
        results.cases.truncate(2);
        for case in &mut results.cases {
            case.status = Status::NotRun;
            let remark = Some("the run stopped".into());
            (case.attempts[0].checks).push(Check::new("not run", Verdict::Unresolved, remark));
        }
        let never_started = &mut results.cases[1].attempts[0];
        never_started.seconds = 0.0;
        never_started.checks.retain(Check::is_of_a_stopped_run);
        insta::assert_snapshot!(printed(&results));
    }
}
