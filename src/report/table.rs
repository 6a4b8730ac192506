//! `table`: prints a document's table of cases, updated from the results of real runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::case::Case;
use crate::results::check::Verdict;
use crate::results::format::{CaseResult, RunResults, Status};
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::console::say;
use crate::sys::files;
use crate::sys::text::{one_line, re};

const BEGIN: &str = "<!-- begin: table of cases -->";
const END: &str = "<!-- end: table of cases -->";
/// The case and its summary come before the targets.
const LEADING_COLUMNS: usize = 2;

/// What one target did with each case, by the case's name.
struct TargetColumn {
    heading: String,
    cells: BTreeMap<String, String>,
}

/// From the best to the worst. Of several runs on one target, the worst is shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TableCell {
    Unsupported,
    Passes,
    PassesInPart,
    PassesWithKnownFailure,
    Flaky,
    Fails,
}

pub(crate) fn print_table(cases: &[Case], document: &Path, folders: &[PathBuf]) -> CommandResult {
    let text = files::read_text(document)?;
    let marked = text
        .split_once(BEGIN)
        .and_then(|(_, rest)| rest.split_once(END));
    let Some((old_table, _)) = marked else {
        return refuse(format!(
            "{} has no table between the lines {BEGIN} and {END}",
            document.display()
        ));
    };
    let mut columns = read_columns(old_table);
    for (heading, outcomes) in read_outcomes(folders)? {
        if !columns.iter().any(|column| column.heading == heading) {
            columns.push(TargetColumn {
                heading: heading.clone(),
                cells: BTreeMap::new(),
            });
        }
        for column in columns.iter_mut().filter(|each| each.heading == heading) {
            for (case, outcome) in &outcomes {
                column.cells.insert(case.clone(), outcome.words().into());
            }
        }
    }
    say!("{}", render(cases, &columns).trim_end());
    Ok(())
}

/// What earlier runs put in the table. A cell stays until a run has another result for it.
fn read_columns(table: &str) -> Vec<TargetColumn> {
    let mut rows = table.lines().map(cells_of).filter(|row| !row.is_empty());
    let headings = rows.next().unwrap_or_default();
    let mut columns = Vec::new();
    for heading in headings.into_iter().skip(LEADING_COLUMNS) {
        columns.push(TargetColumn {
            heading: heading.into(),
            cells: BTreeMap::new(),
        });
    }
    for row in rows {
        let case = row[0].trim_matches('`');
        for (column, &cell) in columns.iter_mut().zip(row.iter().skip(LEADING_COLUMNS)) {
            column.cells.insert(case.into(), cell.into());
        }
    }
    columns
}

fn cells_of(row: &str) -> Vec<&str> {
    let cells = re!(r"\|(?:\\.|[^|\\])+").find_iter(row.trim());
    cells.map(|cell| cell.as_str()[1..].trim()).collect()
}

/// By the heading of a target's column, and then by case.
fn read_outcomes(
    folders: &[PathBuf],
) -> CommandResult<BTreeMap<String, BTreeMap<String, TableCell>>> {
    let mut by_target: BTreeMap<String, BTreeMap<String, TableCell>> = BTreeMap::new();
    for folder in folders {
        let results = RunResults::read(folder)?;
        let name = &results.target.name;
        if !re!(r"^[\w-]+$").is_match(name) {
            let folder = folder.display();
            return refuse(format!("{folder} names no target: {name:?}"));
        }
        let heading = match results.target.emulator {
            Some(_) => format!("`{name}`, emulated"),
            None => format!("`{name}`"),
        };
        let outcomes = by_target.entry(heading).or_default();
        for case in &results.cases {
            if let Some(outcome) = TableCell::of(case) {
                let worst = outcomes.entry(case.id.to_string()).or_insert(outcome);
                *worst = outcome.max(*worst);
            }
        }
    }
    Ok(by_target)
}

fn render(cases: &[Case], columns: &[TargetColumn]) -> String {
    let mut table = String::from("| Case | What it checks |");
    for column in columns {
        table += &format!(" {} |", column.heading);
    }
    table += &format!("\n|{}\n", "---|".repeat(LEADING_COLUMNS + columns.len()));
    for case in cases {
        let summary = one_line(case.summary);
        let summary = re!(r"[\\`*_|<\[$]").replace_all(&summary, r"\$0");
        table += &format!("| `{}` | {summary} |", case.name);
        for column in columns {
            let cell = column.cells.get(case.name);
            table += &format!(" {} |", cell.map_or("never run", String::as_str));
        }
        table.push('\n');
    }
    table
}

impl TableCell {
    /// `None` for a case that the run did not get to.
    fn of(case: &CaseResult) -> Option<Self> {
        let has = |verdicts: [Verdict; 2]| {
            let mut checks = case.checks().iter();
            checks.any(|check| verdicts.contains(&check.verdict))
        };
        Some(match case.status {
            Status::NotRun => return None,
            Status::Unsupported => Self::Unsupported,
            Status::Failed | Status::Ignored => Self::Fails,
            Status::Flaky => Self::Flaky,
            Status::Passed if has([Verdict::KFail, Verdict::XFail]) => Self::PassesWithKnownFailure,
            Status::Passed if has([Verdict::Unsupported, Verdict::Untested]) => Self::PassesInPart,
            Status::Passed => Self::Passes,
        })
    }

    fn words(self) -> &'static str {
        match self {
            Self::Unsupported => "UNSUPPORTED",
            Self::Passes => "passes",
            Self::PassesInPart => "passes, in part",
            Self::PassesWithKnownFailure => "passes, with a known failure",
            Self::Flaky => "flaky",
            Self::Fails => "fails",
        }
    }
}
