//! `report.html`: one file, with no script and nothing to fetch.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use super::{events_of, explain, title};
use crate::event::{CaseEvent, Check, Speaker, Verdict};
use crate::run::results::{Attempt, CaseResult, RunResults, Status};
use crate::text::{count, printable, tail};

/// Of the dialogue before one check. `gdb.log` has it all.
const LONGEST_PIECE: usize = 12 << 10;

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
            escape(&case.name),
            escape(&case.rerun)
        )?;
        for check in case
            .attempts
            .iter()
            .rfind(|attempt| attempt.has_failed())
            .into_iter()
            .flat_map(Attempt::failures)
        {
            writeln!(file, "<div>{}</div>{}", label(check), explanation(check))?;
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

fn write_timeline(results: &RunResults, file: &mut dyn Write) -> io::Result<()> {
    let mut rows: BTreeMap<(bool, usize, String), String> = BTreeMap::new();
    let percent = |seconds: f64| 100.0 * seconds / results.seconds.max(1e-3);
    for case in &results.cases {
        for attempt in case.attempts.iter().filter(|attempt| attempt.seconds > 0.0) {
            // Among the repeats of a failed case, only those that failed stand out.
            let was_fine = !attempt.has_failed() && case.attempts.iter().any(Attempt::has_failed);
            let mut bar = |is_gpu: bool, row: String, start: f64, seconds: f64| {
                *rows.entry((is_gpu, row.len(), row)).or_default() += &format!(
                    "<a class={} href='#{name}' title='{name}, {seconds:.2} s' style='left:{:.2}%;width:{:.2}%'>{name}</a>",
                    tone(if was_fine {
                        Status::Passed
                    } else {
                        case.status
                    }),
                    percent(start),
                    percent(seconds),
                    name = escape(&case.name),
                );
            };
            bar(
                false,
                format!("worker {}", attempt.worker + 1),
                attempt.start,
                attempt.seconds,
            );
            for lease in &attempt.leases {
                lease.devices.iter().for_each(|id| {
                    bar(
                        true,
                        format!("GPU {id}"),
                        lease.start,
                        lease.end - lease.start,
                    )
                });
            }
        }
    }
    writeln!(file, "<h2>Timeline</h2>")?;
    rows.iter().try_for_each(|((.., row), bars)| {
        writeln!(
            file,
            "<div class=row><small>{}</small><div class=track>{bars}</div></div>",
            escape(row)
        )
    })
}

fn write_case(case: &CaseResult, out: &Path, file: &mut dyn Write) -> io::Result<()> {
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
        name = escape(&case.name),
    )?;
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
        let mut piece = Piece::default();
        for event in events_of(attempt, out) {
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
