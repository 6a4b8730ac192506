//! `report.html`: one file, with no script and nothing to fetch.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use super::console::tally;
use super::events_of;
use crate::results::check::{Check, Verdict, explain, title};
use crate::results::event::{CaseEvent, Speaker};
use crate::results::format::{Attempt, CaseResult, RunResults, Status};
use crate::sys::text::{count, printable, tail};

/// Of the dialogue before one check. `gdb.log` has it all.
const LONGEST_PIECE: usize = 12 << 10;

/// Details are left out once the page is this long, so that a browser opens it at once.
const ROOM_FOR_DETAILS: usize = 6 << 20;
/// Of one job's failures, and of the results of one file of DejaGnu's.
const MOST_LISTED: usize = 30;

/// Counts what is written.
struct Page<'a> {
    file: &'a mut dyn Write,
    bytes: usize,
}

impl Page<'_> {
    fn has_room(&self) -> bool {
        self.bytes < ROOM_FOR_DETAILS
    }

    /// Writes the first of `checks`, each as `html` makes it, and says how many more there are.
    fn list<'c>(
        &mut self,
        checks: impl Iterator<Item = &'c Check>,
        html: fn(&Check) -> String,
    ) -> io::Result<()> {
        let mut left_out = 0;
        for (number, check) in checks.enumerate() {
            if number < MOST_LISTED && self.has_room() {
                writeln!(self, "{}", html(check))?;
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            writeln!(self, "<p>{left_out} more are in gdb.sum and gdb.log.</p>")?;
        }
        Ok(())
    }
}

impl Write for Page<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.bytes += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into()
}

fn tone(status: Status) -> &'static str {
    match status {
        Status::Passed => "good",
        Status::Failed | Status::NotRun => "bad",
        _ => "odd",
    }
}

fn label(check: &Check) -> String {
    let tone = match check.verdict {
        Verdict::Pass => "good",
        verdict if verdict.is_unexpected() => "bad",
        _ => "odd",
    };
    format!(
        "<span class='label {tone}'>{}</span> {}",
        check.verdict,
        escape(&title(check))
    )
}

fn explanation(check: &Check) -> String {
    let line = |line: &str| {
        let line = line.get(4..).unwrap_or(line);
        let tone = if line.starts_with('+') {
            "good"
        } else if line.starts_with('-') {
            "bad"
        } else {
            ""
        };
        format!("<span class='{tone}'>{}</span>\n", escape(line))
    };
    format!(
        "<pre>{}</pre>",
        explain(check).lines().map(line).collect::<String>()
    )
}

pub(super) fn write(results: &RunResults, out: &Path, file: &mut dyn Write) -> io::Result<()> {
    let file = &mut Page { file, bytes: 0 };
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by_key(|case| case.status);
    let target = escape(&results.target.name);
    let tally = cases.chunk_by(|a, b| a.status == b.status).map(|same| {
        format!(
            "<b class='{}'>{} {}</b>",
            tone(same[0].status),
            same.len(),
            same[0].status.label()
        )
    });
    writeln!(
        file,
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <title>rocgdb-tests on {target}</title><style>{}</style>\n<h1>rocgdb-tests on {target}</h1>\
         <p>{}<br>{} in {:.1} s: {}<br><small>Started {}</small></p>",
        include_str!("report.css"),
        escape(&results.target.to_string()),
        count(cases.len(), "case"),
        results.seconds,
        tally.collect::<Vec<_>>().join(", "),
        escape(results.started.split('.').next().unwrap_or("")),
    )?;
    for note in results
        .stopped
        .iter()
        .map(|why| format!("The run stopped: {why}"))
        .chain(results.warnings.clone())
        .chain(results.disagreements())
    {
        writeln!(file, "<pre class=odd>{}</pre>", escape(&note))?;
    }

    let failed: Vec<_> = cases
        .iter()
        .filter(|case| matches!(case.status, Status::Failed | Status::Flaky))
        .collect();
    if !failed.is_empty() {
        writeln!(file, "<h2>Failures</h2>")?;
    }
    for case in failed {
        writeln!(
            file,
            "<div class=failure><a href='#{0}'><b>{0}</b></a> <small><code>{1}</code></small>",
            escape(case.id.as_str()),
            escape(&case.rerun)
        )?;
        if let Some(attempt) = case.attempts.iter().rfind(|attempt| attempt.has_failed()) {
            let explained =
                |check: &Check| format!("<div>{}</div>{}", label(check), explanation(check));
            file.list(attempt.failures(), explained)?;
        }
        writeln!(file, "</div>")?;
    }

    write_timeline(results, file)?;
    let legend = [
        ('A', "active"),
        ('I', "inactive"),
        ('U', "unused"),
        ('R', "running"),
        ('H', "hit"),
    ];
    let legend: String = legend
        .iter()
        .map(|(letter, word)| format!(" <i class={letter}></i> {word}"))
        .collect();
    writeln!(
        file,
        "<h2>Cases</h2><p class=strip><small>Lanes:{legend}</small></p>"
    )?;
    cases
        .iter()
        .try_for_each(|case| write_case(case, out, file))
}

const SHORTEST_WAIT_DRAWN: f64 = 0.01;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    Worker,
    Gpu,
}

/// The bars of each row of the timeline. A title's length comes first, so that 9 is before 10.
type Rows = BTreeMap<(Row, usize, String), String>;

fn row(rows: &mut Rows, kind: Row, title: String) -> &mut String {
    rows.entry((kind, title.len(), title)).or_default()
}

fn write_timeline(results: &RunResults, file: &mut dyn Write) -> io::Result<()> {
    let mut rows = Rows::new();
    let percent = |seconds: f64| 100.0 * seconds / results.seconds.max(1e-3);
    for case in results
        .cases
        .iter()
        .filter(|case| !case.is_from_earlier_run)
    {
        for attempt in case.attempts.iter().filter(|attempt| attempt.seconds > 0.0) {
            // Among the repeats of a failed case, only those that failed stand out.
            let was_fine = !attempt.has_failed() && case.attempts.iter().any(Attempt::has_failed);
            let tone = tone(if was_fine {
                Status::Passed
            } else {
                case.status
            });
            let name = escape(case.id.as_str());
            let place = |start: f64, seconds: f64| {
                format!(
                    "href='#{name}' style='left:{:.2}%;width:{:.2}%'",
                    percent(start),
                    percent(seconds)
                )
            };
            let worker_row = row(
                &mut rows,
                Row::Worker,
                format!("worker {}", attempt.worker + 1),
            );
            let work = attempt.seconds_at_work();
            *worker_row += &format!(
                "<a class={tone} {} title='{name}, {work:.2} s'>{name}</a>",
                place(attempt.start, attempt.seconds)
            );
            for wait in &attempt.waits {
                let seconds = wait.seconds();
                if seconds >= SHORTEST_WAIT_DRAWN {
                    *worker_row += &format!(
                        "<a class=waiting {} title='{name} waits {seconds:.2} s for a GPU'></a>",
                        place(wait.start, seconds)
                    );
                }
            }
            for lease in &attempt.leases {
                let held = lease.end - lease.start;
                for id in &lease.devices {
                    *row(&mut rows, Row::Gpu, format!("GPU {id}")) += &format!(
                        "<a class={tone} {} title='{name}, {held:.2} s'>{name}</a>",
                        place(lease.start, held)
                    );
                }
            }
        }
    }
    writeln!(
        file,
        "<h2>Timeline</h2><p><small>A hatched stretch is a wait for a GPU.</small></p>"
    )?;
    rows.iter().try_for_each(|((.., row), bars)| {
        writeln!(
            file,
            "<div class=row><small>{}</small><div class=track>{bars}</div></div>",
            escape(row)
        )
    })
}

fn write_case(case: &CaseResult, out: &Path, file: &mut Page) -> io::Result<()> {
    writeln!(
        file,
        "<details id='{name}'{}><summary><span class='label {}'>{}</span> {name} <small>{}, {:.2} s</small></summary>",
        if case.status == Status::Failed {
            " open"
        } else {
            ""
        },
        tone(case.status),
        case.status.label(),
        count(case.checks().len(), "check"),
        case.seconds(),
        name = escape(case.id.as_str()),
    )?;
    if let Some(made_by) = &case.made_by {
        writeln!(
            file,
            "<p><small>Made by {}</small></p>",
            escape(&made_by.to_string())
        )?;
    }
    for (attempt, number) in case.attempts.iter().zip(1..) {
        if !attempt.has_failed()
            && !case
                .decisive()
                .is_some_and(|decisive| std::ptr::eq(decisive, attempt))
        {
            continue;
        }
        if case.attempts.len() > 1 {
            writeln!(file, "<p><b>Attempt {number}</b></p>")?;
        }
        if !case.id.is_case() {
            write_file_attempt(attempt, file)?;
            continue;
        }
        let mut piece = Piece::default();
        for event in events_of(attempt, out) {
            if !file.has_room() {
                writeln!(file, "<p>The rest is in gdb.log.</p>")?;
                break;
            }
            match event {
                CaseEvent::Dialogue { speaker, text } => piece.add(speaker, text),
                CaseEvent::Lanes { caption, states } => piece.draw(&caption, &states),
                CaseEvent::Check(check) => {
                    let why = if check.failure.is_some() {
                        explanation(&check)
                    } else {
                        String::new()
                    };
                    writeln!(
                        file,
                        "<div class=check><div>{}{why}</div><div>{}</div></div>",
                        label(&check),
                        std::mem::take(&mut piece).html()
                    )?;
                }
                _ => {}
            }
        }
    }
    writeln!(file, "</details>")
}

/// A file of DejaGnu's may have thousands of passes, so they are only counted.
fn write_file_attempt(attempt: &Attempt, file: &mut Page) -> io::Result<()> {
    let checks = || attempt.checks.iter();
    writeln!(
        file,
        "<p>{}. <a href='./{}'>Its log</a></p>",
        tally(checks()),
        escape(&attempt.folder.join("gdb.log").to_string_lossy())
    )?;
    let notable = checks().filter(|check| check.verdict != Verdict::Pass);
    file.list(notable, |check| format!("<div>{}</div>", label(check)))
}

/// The dialogue since the last check.
#[derive(Default)]
struct Piece {
    speeches: std::collections::VecDeque<(Speaker, String)>,
    bytes: usize,
    is_cut: bool,
    strips: String,
}

impl Piece {
    fn add(&mut self, speaker: Speaker, text: String) {
        self.is_cut |= text.len() > LONGEST_PIECE;
        let text = tail(&text, LONGEST_PIECE).to_owned();
        self.bytes += text.len();
        self.speeches.push_back((speaker, text));
        while self.bytes > LONGEST_PIECE {
            self.bytes -= self
                .speeches
                .pop_front()
                .map_or(self.bytes, |(_, text)| text.len());
            self.is_cut = true;
        }
    }

    fn draw(&mut self, caption: &str, states: &str) {
        let cell = |(lane, state): (usize, char)| {
            format!(
                "<i class={} title={lane}></i>",
                if state.is_ascii_uppercase() {
                    state
                } else {
                    'x'
                }
            )
        };
        let cells: String = states.chars().enumerate().map(cell).collect();
        self.strips += &format!(
            "<div class=strip>{cells} <small>{}</small></div>",
            escape(caption)
        );
    }

    /// Each prompt is shown with the command that was typed at it.
    fn html(self) -> String {
        let speeches = self.speeches.iter().map(|(speaker, text)| match speaker {
            Speaker::Case => format!("<span class=typed>(gdb) {}</span>", escape(text)),
            Speaker::Debugger => escape(text.strip_suffix("(gdb) ").unwrap_or(text)),
            Speaker::Program => format!("<span class=program>{}</span>", escape(text)),
            Speaker::Driver => format!("<span class=driver>{}</span>", escape(text)),
        });
        let cut = if self.is_cut {
            "[the start is in gdb.log]\n"
        } else {
            ""
        };
        format!(
            "<pre>{cut}{}</pre>{}",
            speeches.collect::<String>(),
            self.strips
        )
    }
}
