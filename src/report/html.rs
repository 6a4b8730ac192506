//! `report.html`: one file, with no script and nothing to fetch.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::console::tally;
use super::words::{headline, totals};
use super::{events_of, timeline};
use crate::causes::{self, FailureGroup, excerpt};
use crate::results::check::{Check, Verdict, title};
use crate::results::event::{CaseEvent, Speaker};
use crate::results::format::{Attempt, CaseResult, RunResults, Status};
use crate::sys::text::{count, printable, tail};

/// Of the dialogue before one check. `gdb.log` has it all.
const LONGEST_DIALOGUE: usize = 12 << 10;
/// Details are left out once they are this long, so that a browser opens the page at once.
const ROOM_FOR_DETAILS: usize = 6 << 20;
/// Of one job's failures, and of the results of one file of DejaGnu's.
const MOST_LISTED: usize = 30;
const LANE_STATES: [(char, &str); 5] = [
    ('A', "active"),
    ('I', "inactive"),
    ('U', "unused"),
    ('R', "running"),
    ('H', "hit"),
];

/// How many more bytes of details the page takes.
struct DetailBudget(usize);

impl DetailBudget {
    fn is_spent(&self) -> bool {
        self.0 == 0
    }

    fn spend(&mut self, detail: Markup) -> Markup {
        self.0 = self.0.saturating_sub(detail.0.len());
        detail
    }

    /// The first of `checks`, each as `show` makes it, and how many more there are.
    fn list<'a>(
        &mut self,
        checks: impl Iterator<Item = &'a Check>,
        show: fn(&Check) -> Markup,
    ) -> Markup {
        let checks: Vec<&Check> = checks.collect();
        let room = if self.is_spent() { 0 } else { MOST_LISTED };
        self.spend(html! {
            @for check in checks.iter().take(room) { (show(check)) }
            @if checks.len() > room {
                p { (checks.len() - room) " more are in gdb.sum and gdb.log." }
            }
        })
    }
}

pub(super) fn tone(status: Status) -> &'static str {
    match status {
        Status::Passed => "good",
        Status::Failed | Status::NotRun => "bad",
        _ => "odd",
    }
}

fn label(check: &Check) -> Markup {
    let tone = match check.verdict {
        Verdict::Pass => "good",
        verdict if verdict.is_unexpected() => "bad",
        _ => "odd",
    };
    html! { div { span.label.(tone) { (check.verdict) } " " (title(check)) } }
}

fn explained(check: &Check) -> Markup {
    html! {
        (label(check))
        pre {
            @for line in excerpt(check).lines() {
                @let line = line.get(4..).unwrap_or(line);
                span.good[line.starts_with('+')].bad[line.starts_with('-')] { (line) } "\n"
            }
        }
    }
}

pub(super) fn write(results: &RunResults, out: &Path, file: &mut dyn Write) -> io::Result<()> {
    let budget = &mut DetailBudget(ROOM_FOR_DETAILS);
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by_key(|case| (case.status, case.fails_as_before()));
    let groups = causes::group(&results.cases);
    let heading = format!("rocgdb-tests on {}", printable(&results.target.name));
    let notes = [results.warnings.clone(), results.disagreements()].concat();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            meta http-equiv="Content-Security-Policy"
                content="default-src 'none'; style-src 'unsafe-inline'";
            title { (heading) }
            style { (PreEscaped(include_str!("report.css"))) }
            h1 { (heading) }
            p {
                b { (totals(results)) } br;
                small {
                    (printable(&results.target.to_string())) "; started "
                    (printable(results.started.split('.').next().unwrap_or("")))
                }
            }
            @if let Some(why) = &results.stopped { pre.bad { "The run stopped: " (printable(why)) } }
            @if !groups.is_empty() { h2 { (count(groups.len(), "cause")) } }
            @for group in &groups { (cause(results, group, budget)) }
            @if !notes.is_empty() {
                details.part {
                    summary { (count(notes.len(), "warning")) }
                    @for note in notes { pre.odd { (printable(&note)) } }
                }
            }
            details.part { summary { "Timeline" } (timeline::draw(results)) }
            h2 { "Tests" }
            (table_of_tests(&cases, &groups, out, budget))
            p.strip { small {
                "Lanes in a dialogue:"
                @for (letter, word) in LANE_STATES { " " i class=(letter) {} " " (word) }
            } }
        }
    };
    writeln!(file, "{}", page.0)
}

/// Its example and its tests are folded, so that all causes fit on the first screen.
fn cause(results: &RunResults, group: &FailureGroup, budget: &mut DetailBudget) -> Markup {
    let example = group.example();
    let link = |case: &CaseResult| {
        let name = printable(case.id.as_str());
        html! { a href={ "#" (name) } { (name) } }
    };
    html! { details.cause.(group.standing()) {
        summary { (headline(results, group)) }
        p { "For example, in " (link(example.case)) ":" }
        (budget.list(example.checks.iter().copied(), explained))
        @if let Some(core) = group.core() {
            p { "Its core file is " code { (printable(&core.to_string_lossy())) } "." }
        }
        pre { (printable(&example.case.rerun)) }
        p.tests { @for member in &group.members { (link(member.case)) " " } }
    } }
}

fn table_of_tests(
    cases: &[&CaseResult],
    groups: &[FailureGroup],
    out: &Path,
    budget: &mut DetailBudget,
) -> Markup {
    let mut summaries: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for group in groups {
        for member in &group.members {
            summaries
                .entry(&member.case.id)
                .or_default()
                .push(&group.summary);
        }
    }
    html! { table {
        tr { th { "Result" } th { "Time" } th { "Test, and why it failed" } }
        @for case in cases {
            @let name = printable(case.id.as_str());
            tr {
                @if case.fails_as_before() {
                    td.label.odd { (case.status) ", old" }
                } @else {
                    td.label.(tone(case.status)) { (case.status) }
                }
                td { (format!("{:.2} s", case.seconds())) }
                td { details {
                    summary { (name) " " small { @match summaries.get(&case.id) {
                        Some(summaries) => (printable(&summaries.join("; "))),
                        None => (tally(case.checks())),
                    } } }
                    // A browser unfolds the details that hold the target of a link.
                    div id=(name) { (attempts(case, out, budget)) }
                } }
            }
        }
    } }
}

fn attempts(case: &CaseResult, out: &Path, budget: &mut DetailBudget) -> Markup {
    let is_shown = |attempt: &Attempt| {
        attempt.has_failed() || case.decisive().is_some_and(|it| std::ptr::eq(it, attempt))
    };
    html! {
        pre { (printable(&case.rerun)) }
        @if let Some(made_by) = &case.made_by { p { small { "Made by " (made_by) } } }
        @for (attempt, number) in case.attempts.iter().zip(1..) {
            @if is_shown(attempt) {
                @if case.attempts.len() > 1 { p { b { "Attempt " (number) } } }
                @if case.id.is_case() {
                    (attempt_of_case(attempt, out, budget))
                } @else {
                    (attempt_of_file(attempt, budget))
                }
            }
        }
    }
}

/// Each check, beside the dialogue that led to it.
fn attempt_of_case(attempt: &Attempt, out: &Path, budget: &mut DetailBudget) -> Markup {
    let mut rows = Vec::new();
    let mut dialogue = DialogueExcerpt::default();
    for event in events_of(attempt, out) {
        if budget.is_spent() {
            rows.push(html! { p { "The rest is in gdb.log." } });
            break;
        }
        match event {
            CaseEvent::Dialogue { speaker, text } => dialogue.add(speaker, &text),
            CaseEvent::Lanes { caption, states } => dialogue.lanes.push((caption, states)),
            CaseEvent::Check(check) => rows.push(budget.spend(html! { .check {
                div { (explained(&check)) }
                div { (std::mem::take(&mut dialogue).show()) }
            } })),
            _ => {}
        }
    }
    html! { @for row in rows { (row) } }
}

/// A file of DejaGnu's may have thousands of passes, so they are only counted.
fn attempt_of_file(attempt: &Attempt, budget: &mut DetailBudget) -> Markup {
    let log = attempt.folder.join("gdb.log");
    let notable = attempt
        .checks
        .iter()
        .filter(|it| it.verdict != Verdict::Pass);
    html! {
        p {
            (tally(&attempt.checks)) ". "
            a href={ "./" (printable(&log.to_string_lossy())) } { "Its log" }
        }
        (budget.list(notable, explained))
    }
}

/// The dialogue since the last check.
#[derive(Default)]
struct DialogueExcerpt {
    speeches: VecDeque<(Speaker, String)>,
    bytes: usize,
    is_cut: bool,
    /// A caption, and a letter for each lane.
    lanes: Vec<(String, String)>,
}

impl DialogueExcerpt {
    fn add(&mut self, speaker: Speaker, text: &str) {
        // The driver asks so whether the program has started, which tells a reader nothing.
        if let [.., (Speaker::Case, command), (Speaker::Debugger, reply)] =
            self.speeches.make_contiguous()
            && (speaker, text) == (Speaker::Case, "run\n")
            && command == "continue\n"
            && reply.starts_with("The program is not being run.")
        {
            self.bytes -= command.len() + reply.len();
            self.speeches.truncate(self.speeches.len() - 2);
        }
        self.is_cut |= text.len() > LONGEST_DIALOGUE;
        let text = tail(text, LONGEST_DIALOGUE);
        self.bytes += text.len();
        self.speeches.push_back((speaker, text.into()));
        while self.bytes > LONGEST_DIALOGUE
            && let Some((_, oldest)) = self.speeches.pop_front()
        {
            self.bytes -= oldest.len();
            self.is_cut = true;
        }
    }

    /// Each prompt is shown with the command that was typed at it.
    fn show(self) -> Markup {
        html! {
            pre {
                @if self.is_cut { "[the start is in gdb.log]\n" }
                @for (speaker, text) in &self.speeches {
                    @let text = printable(text);
                    @match speaker {
                        Speaker::Case => span.typed { "(gdb) " (text) },
                        Speaker::Debugger => (text.strip_suffix("(gdb) ").unwrap_or(&text)),
                        Speaker::Program => span.program { (text) },
                        Speaker::Driver => span.driver { (text) },
                    }
                }
            }
            @for (caption, states) in &self.lanes {
                .strip {
                    @for (lane, state) in states.chars().enumerate() {
                        i class=(state) title=(lane) {}
                    }
                    " " small { (printable(caption)) }
                }
            }
        }
    }
}
