//! `gdb.sum` and `gdb.log`, as GDB's `dg-extract-results.py` reads them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use crate::dejagnu::summary::{
    CORE_FILES_ROW, PLAIN_VARIATION, SummaryLabel, SummaryLine, looks_like_summary_line,
};
use crate::results::check::{Verdict, explain, title};
use crate::results::event::{CaseEvent, Speaker};
use crate::results::event_log::{RuntestLog, stored_events_of};
use crate::results::format::{Attempt, CaseResult, RunResults, Status};
use crate::sys::text::{one_line, printable};

pub(crate) const SUMMARY_FILE: &str = "gdb.sum";

/// With `logs`, the folder that holds the cases' events, this is `gdb.log`.
pub(super) fn write(
    results: &RunResults,
    logs: Option<&Path>,
    file: &mut dyn Write,
) -> io::Result<()> {
    let user = std::env::var("USER")
        .ok()
        .filter(|user| !user.is_empty())
        .or_else(|| uzers::get_current_username()?.into_string().ok())
        .unwrap_or_else(|| "unknown".into());
    let started = results
        .started
        .parse::<jiff::Timestamp>()
        .unwrap_or_default();
    let date = |time: jiff::Timestamp| time.strftime("%a %b %e %H:%M:%S %Y").to_string();
    writeln!(
        file,
        "Test run by {} on {}",
        one_line(&user).replace(' ', "_"),
        date(started)
    )?;
    writeln!(
        file,
        "Native configuration is {}-pc-linux-gnu\n",
        std::env::consts::ARCH
    )?;
    let variations = variations(results);
    writeln!(file, "\t\t=== gdb tests ===\n\nSchedule of variations:")?;
    for variation in variations.keys() {
        writeln!(file, "    {variation}")?;
    }
    writeln!(file)?;
    let mut total = SummaryCounts::default();
    for (number, (variation, sections)) in variations.iter().enumerate() {
        writeln!(file, "Running target {variation}")?;
        writeln!(file, "Using target {}", results.target)?;
        let mut counts = SummaryCounts::default();
        let mut last_made_by = None;
        for section in sections {
            if let Some(made_by) = &section.case.made_by
                && last_made_by.replace(made_by) != Some(made_by)
            {
                writeln!(file, "Made by {made_by}")?;
            }
            section.write(logs, &mut counts, file)?;
        }
        if number + 1 == variations.len() {
            let stop = results
                .stopped
                .iter()
                .map(|why| format!("the run stopped: {why}"));
            for warning in stop.chain(results.warnings.clone()) {
                writeln!(file, "WARNING: {}", one_line(&warning))?;
            }
        }
        if variations.len() > 1 {
            counts.write(&format!("Summary for {variation}"), file)?;
        }
        total.0.extend(counts.0);
    }
    total.write("Summary", file)?;
    let files = || results.cases.iter().filter(|case| !case.id.is_case());
    if files().next().is_some() {
        writeln!(file, "gdb version {}", one_line(&results.target.debugger))?;
    }
    // The script of GDB 13 gives up on a file that has this row among the counts.
    let cores: usize = files().flat_map(notes_of).filter_map(cores_in).sum();
    if cores > 0 && logs.is_none() {
        writeln!(file, "{CORE_FILES_ROW}\t{cores}")?;
    }
    if logs.is_some() {
        let length = std::time::Duration::try_from_secs_f64(results.seconds).unwrap_or_default();
        writeln!(
            file,
            "\nruntest completed at {}",
            date(started.checked_add(length).unwrap_or(started))
        )?;
    }
    Ok(())
}

/// What one test recorded on one board.
struct SummarySection<'a> {
    case: &'a CaseResult,
    /// Set if the test ran on several, each of which then starts the names of its checks.
    one_of_several: Option<&'a str>,
}

fn board_in(note: &str) -> Option<&str> {
    match SummaryLine::parse(note)? {
        SummaryLine::Variation(board) => Some(board),
        _ => None,
    }
}

fn cores_in(note: &str) -> Option<usize> {
    match SummaryLine::parse(note)? {
        SummaryLine::CoreFiles(count) => Some(count),
        _ => None,
    }
}

fn notes_of(case: &CaseResult) -> impl Iterator<Item = &str> {
    let notes = case.decisive().into_iter().flat_map(|it| &it.notes);
    notes.map(|note| note.line.as_str())
}

/// Empty for a case, and for a file that ran on the plain board alone.
fn boards_of(case: &CaseResult) -> Vec<&str> {
    let boards: BTreeSet<&str> = notes_of(case).filter_map(board_in).collect();
    boards.into_iter().collect()
}

/// A file is under its board, as DejaGnu has it. Its readers tell two runs of one script apart by
/// their variation, so a second toolchain, or a port beside its original, adds a level.
fn variations(results: &RunResults) -> BTreeMap<String, Vec<SummarySection<'_>>> {
    let (ports, files): (Vec<_>, Vec<_>) = results.cases.iter().partition(|case| case.id.is_case());
    let toolchains: BTreeSet<_> = files.iter().map(|file| file.id.toolchain()).collect();
    // A file that never started has not said which board it was meant for.
    let usual_board = files
        .iter()
        .find_map(|file| boards_of(file).first().copied());
    let mut variations: BTreeMap<String, Vec<SummarySection>> = BTreeMap::new();
    for case in files {
        let mut boards = boards_of(case);
        if boards.is_empty() {
            boards.push(usual_board.unwrap_or(PLAIN_VARIATION));
        }
        for board in &boards {
            let variation = match case.id.toolchain() {
                Some(toolchain) if toolchains.len() > 1 => format!("{board}/{}", toolchain.name()),
                _ => board.to_string(),
            };
            let one_of_several = (boards.len() > 1).then_some(*board);
            variations
                .entry(one_line(&variation))
                .or_default()
                .push(SummarySection {
                    case,
                    one_of_several,
                });
        }
    }
    let plain = variations.get(PLAIN_VARIATION).into_iter().flatten();
    let originals: BTreeSet<String> = plain.map(|section| section.case.id.script()).collect();
    for case in ports {
        let variation = match originals.contains(&case.id.script()) {
            true => format!("{PLAIN_VARIATION}/ports"),
            false => PLAIN_VARIATION.into(),
        };
        variations
            .entry(variation)
            .or_default()
            .push(SummarySection {
                case,
                one_of_several: None,
            });
    }
    if variations.is_empty() {
        variations.insert(PLAIN_VARIATION.into(), Vec::new());
    }
    variations
}

/// The label of each line that was written.
#[derive(Default)]
struct SummaryCounts(Vec<SummaryLabel>);

impl SummaryCounts {
    fn write(&self, heading: &str, file: &mut dyn Write) -> io::Result<()> {
        writeln!(file, "\n\t\t=== gdb {heading} ===\n")?;
        let results = [
            (Verdict::Pass, "expected passes\t\t"),
            (Verdict::Fail, "unexpected failures\t"),
            (Verdict::XPass, "unexpected successes\t"),
            (Verdict::XFail, "expected failures\t\t"),
            (Verdict::KPass, "unknown successes\t\t"),
            (Verdict::KFail, "known failures\t\t"),
            (Verdict::Unresolved, "unresolved testcases\t"),
            (Verdict::Untested, "untested testcases\t\t"),
            (Verdict::Unsupported, "unsupported tests\t\t"),
        ];
        let names = [
            (SummaryLabel::Path, "paths in test names\t"),
            (SummaryLabel::Duplicate, "duplicate test names\t"),
        ];
        let results = results.map(|(verdict, row)| (SummaryLabel::Result(verdict), row));
        for (label, row) in results.into_iter().chain(names) {
            match self.0.iter().filter(|written| **written == label).count() {
                0 => {}
                count => writeln!(file, "# of {row}{count}")?,
            }
        }
        Ok(())
    }
}

impl SummarySection<'_> {
    fn write(
        &self,
        logs: Option<&Path>,
        counts: &mut SummaryCounts,
        file: &mut dyn Write,
    ) -> io::Result<()> {
        let case = self.case;
        let script = one_line(&case.id.script());
        // DejaGnu names a file by its whole path.
        let starts = |note: &&str| matches!(SummaryLine::parse(note), Some(SummaryLine::Script(_)));
        let dejagnus_start = notes_of(case).find(starts);
        match dejagnus_start {
            Some(line) => writeln!(file, "{}", one_line(line))?,
            None => writeln!(file, "Running {script} ...")?,
        }
        let Some(decisive) = case.decisive() else {
            return Ok(());
        };
        let mut out = LogMargins {
            file,
            open_line: None,
        };
        if let Some(folder) = logs {
            for (attempt, number) in case.attempts.iter().zip(1..) {
                if case.attempts.len() > 1 {
                    out.write(
                        "> ",
                        &format!("attempt {number} of {}\n", case.attempts.len()),
                    )?;
                }
                let counts = std::ptr::eq(attempt, decisive).then_some(&mut *counts);
                let log = Some(RuntestLog::of(attempt, folder));
                self.write_events(stored_events_of(attempt, folder), counts, log, &mut out)?;
            }
        } else {
            self.write_events(results_of(decisive), Some(counts), None, &mut out)?;
        }
        for (label, names) in [
            (SummaryLabel::Duplicate, &decisive.duplicate_names),
            (SummaryLabel::Path, &decisive.names_with_paths),
        ] {
            for name in names {
                writeln!(file, "{}: {script}: {}", label.label(), one_line(name))?;
                counts.0.push(label);
            }
        }
        for warning in &decisive.warnings {
            writeln!(file, "WARNING: {script}: {}", one_line(warning))?;
        }
        if case.status == Status::Flaky {
            writeln!(
                file,
                "WARNING: {script} is FLAKY: it failed, and then passed"
            )?;
        }
        if logs.is_some() && dejagnus_start.is_none() {
            writeln!(
                file,
                "testcase {script} completed in {:.0} seconds",
                case.seconds()
            )?;
        }
        Ok(())
    }

    /// Only results that count can pass for one: nothing that a program prints, and no result of an
    /// attempt without `counts`. With `log`, this is for `gdb.log`.
    fn write_events(
        &self,
        events: impl Iterator<Item = CaseEvent>,
        mut counts: Option<&mut SummaryCounts>,
        log: Option<RuntestLog>,
        out: &mut LogMargins,
    ) -> io::Result<()> {
        let script = one_line(&self.case.id.script());
        let prefix = self.one_of_several.map(|board| format!("{board}: "));
        let mut is_on_board = true;
        let mut is_dejagnus = false;
        for event in events {
            if let CaseEvent::Note(note) = &event
                && let Some(board) = board_in(note)
            {
                is_on_board = self.one_of_several.is_none_or(|own| own == board);
                continue;
            }
            let (line, explanation) = match event {
                _ if !is_on_board => continue,
                CaseEvent::Check(check) => {
                    let title = title(&check);
                    let name = prefix
                        .as_ref()
                        .and_then(|prefix| title.strip_prefix(prefix));
                    let line = format!("{}: {script}: {}", check.verdict, name.unwrap_or(&title));
                    let explains = log.is_some() && !is_dejagnus;
                    (line, explains.then(|| explain(&check)))
                }
                CaseEvent::Note(line) => match SummaryLine::parse(&line) {
                    Some(SummaryLine::Labelled(..)) => (one_line(&line), None),
                    // DejaGnu's log has such text already.
                    None | Some(SummaryLine::Scheduled) if log.is_none() => {
                        out.copy(format!("{}\n", one_line(&line)).as_bytes())?;
                        continue;
                    }
                    _ => continue,
                },
                CaseEvent::Logged(place) => {
                    if let Some(log) = &log {
                        out.copy(&log.bytes_at(place))?;
                    }
                    continue;
                }
                CaseEvent::LoggedLine => {
                    is_dejagnus = true;
                    continue;
                }
                CaseEvent::Dialogue { speaker, text } => {
                    let margin = match speaker {
                        Speaker::Program => "| ",
                        Speaker::Driver => "> ",
                        Speaker::Case | Speaker::Debugger => "  ",
                    };
                    out.write(margin, &printable(&text))?;
                    continue;
                }
                _ => continue,
            };
            if let (Some(counts), Some(SummaryLine::Labelled(label, _))) =
                (&mut counts, SummaryLine::parse(&line))
            {
                counts.0.push(label);
            }
            // DejaGnu writes its results right after the prompt.
            if !std::mem::take(&mut is_dejagnus) {
                out.end_line()?;
            }
            out.write(if counts.is_some() { "" } else { "> " }, &(line + "\n"))?;
            out.write("> ", &explanation.unwrap_or_default())?;
        }
        out.end_line()
    }
}

/// The checks and notes of `attempt`, in their order.
fn results_of(attempt: &Attempt) -> impl Iterator<Item = CaseEvent> {
    let mut notes = attempt.notes.iter().peekable();
    let mut checks = attempt.checks.iter().enumerate().peekable();
    std::iter::from_fn(move || {
        let before = checks.peek().map_or(usize::MAX, |(number, _)| *number);
        match notes.next_if(|note| note.after <= before) {
            Some(note) => Some(CaseEvent::Note(note.line.clone())),
            None => Some(CaseEvent::Check(checks.next()?.1.clone())),
        }
    })
}

struct LogMargins<'a> {
    file: &'a mut dyn Write,
    /// The margin of the line that has no newline yet.
    open_line: Option<&'static str>,
}

impl LogMargins<'_> {
    fn write(&mut self, margin: &'static str, text: &str) -> io::Result<()> {
        for line in text.split_inclusive('\n') {
            if self.open_line != Some(margin) {
                self.end_line()?;
                self.file.write_all(margin.as_bytes())?;
            }
            self.file.write_all(line.as_bytes())?;
            self.open_line = (!line.ends_with('\n')).then_some(margin);
        }
        Ok(())
    }

    /// Writes DejaGnu's own text as it is, but for a margin before what only looks like a result.
    fn copy(&mut self, text: &[u8]) -> io::Result<()> {
        if self.open_line != Some("") {
            self.end_line()?;
        }
        // Python, in which the readers are written, also ends a line at a lone carriage return.
        for line in text.split_inclusive(|byte| b"\r\n".contains(byte)) {
            if looks_like_summary_line(line) {
                self.file.write_all(b"| ")?;
            }
            self.file.write_all(line)?;
            self.open_line = (!line.ends_with(b"\n")).then_some("");
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.open_line
            .take()
            .map_or(Ok(()), |_| self.file.write_all(b"\n"))
    }
}
