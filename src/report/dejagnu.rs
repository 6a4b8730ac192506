//! `gdb.sum` and `gdb.log`, as GDB's `dg-extract-results.py` reads them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use super::events_of;
use crate::results::check::{Check, Verdict, explain, title};
use crate::results::event::{CaseEvent, Speaker};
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
    for (variation, cases) in &variations {
        writeln!(file, "Running target {variation}")?;
        writeln!(file, "Using target {}", results.target)?;
        let mut last_made_by = None;
        for case in cases {
            if let Some(made_by) = &case.made_by
                && last_made_by.replace(made_by) != Some(made_by)
            {
                writeln!(file, "Made by {made_by}")?;
            }
            write_case(case, logs, file)?;
        }
    }
    for warning in results
        .stopped
        .iter()
        .map(|why| format!("the run stopped: {why}"))
        .chain(results.warnings.clone())
    {
        writeln!(file, "WARNING: {}", one_line(&warning))?;
    }

    writeln!(file, "\n\t\t=== gdb Summary ===\n")?;
    let decisive = || results.cases.iter().filter_map(CaseResult::decisive);
    let noted = |label: &str| {
        let notes = decisive().flat_map(|attempt| &attempt.notes);
        notes.filter(|note| note.line.starts_with(label)).count()
    };
    let paths: usize = decisive()
        .map(|attempt| attempt.names_with_paths.len())
        .sum();
    let duplicates: usize = decisive()
        .map(|attempt| attempt.duplicate_names.len())
        .sum();
    let names = [
        ("paths in test names\t", paths + noted("PATH: ")),
        ("duplicate test names\t", duplicates + noted("DUPLICATE: ")),
    ];
    let verdicts = Verdict::ALL.map(|verdict| (row_title(verdict), results.count(verdict)));
    for (row, count) in verdicts
        .into_iter()
        .chain(names)
        .filter(|(_, count)| *count > 0)
    {
        writeln!(file, "# of {row}{count}")?;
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

/// DejaGnu's readers tell two runs of one script apart by their variation. So if there are any,
/// each toolchain is one, and the cases stay under the plain one.
fn variations(results: &RunResults) -> BTreeMap<String, Vec<&CaseResult>> {
    let scripts: BTreeSet<String> = results.cases.iter().map(|case| case.id.script()).collect();
    let has_repeats = scripts.len() < results.cases.len();
    let mut variations = BTreeMap::from([("unix".to_owned(), Vec::new())]);
    for case in &results.cases {
        let variation = match case.id.toolchain() {
            Some(toolchain) if has_repeats => format!("unix/{}", toolchain.name()),
            _ => "unix".into(),
        };
        variations.entry(variation).or_default().push(case);
    }
    variations
}

fn row_title(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "expected passes\t\t",
        Verdict::Fail => "unexpected failures\t",
        Verdict::XPass => "unexpected successes\t",
        Verdict::XFail => "expected failures\t\t",
        Verdict::KPass => "unknown successes\t\t",
        Verdict::KFail => "known failures\t\t",
        Verdict::Unresolved => "unresolved testcases\t",
        Verdict::Untested => "untested testcases\t\t",
        Verdict::Unsupported => "unsupported tests\t\t",
    }
}

fn write_case(case: &CaseResult, logs: Option<&Path>, file: &mut dyn Write) -> io::Result<()> {
    let script = one_line(&case.id.script());
    let result = |check: &Check| format!("{}: {script}: {}\n", check.verdict, title(check));
    writeln!(file, "Running {script} ...")?;
    let Some(decisive) = case.decisive() else {
        return Ok(());
    };
    match logs {
        None => {
            let mut notes = decisive.notes.iter().peekable();
            for (before, check) in decisive.checks.iter().enumerate() {
                while let Some(note) = notes.next_if(|note| note.after <= before) {
                    writeln!(file, "{}", one_line(&note.line))?;
                }
                file.write_all(result(check).as_bytes())?;
            }
            for note in notes {
                writeln!(file, "{}", one_line(&note.line))?;
            }
        }
        Some(out) => {
            for (attempt, number) in case.attempts.iter().zip(1..) {
                if case.attempts.len() > 1 {
                    writeln!(file, "> attempt {number} of {}", case.attempts.len())?;
                }
                write_log(attempt, out, std::ptr::eq(attempt, decisive), &result, file)?;
            }
        }
    }
    for (label, names) in [
        ("DUPLICATE", &decisive.duplicate_names),
        ("PATH", &decisive.names_with_paths),
    ] {
        names
            .iter()
            .try_for_each(|name| writeln!(file, "{label}: {script}: {}", one_line(name)))?;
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
    if logs.is_some() {
        writeln!(
            file,
            "testcase {script} completed in {:.0} seconds",
            case.seconds()
        )?;
    }
    Ok(())
}

/// Only results start in the first column, so nothing that a program prints can pass for one.
fn write_log(
    attempt: &Attempt,
    out: &Path,
    counts: bool,
    result: &dyn Fn(&Check) -> String,
    file: &mut dyn Write,
) -> io::Result<()> {
    let mut log = Margins {
        file,
        open_line: None,
    };
    for event in events_of(attempt, out) {
        match event {
            CaseEvent::Dialogue {
                speaker: Speaker::Program,
                text,
            } => log.write("| ", &printable(&text))?,
            CaseEvent::Dialogue {
                speaker: Speaker::Driver,
                text,
            } => log.write("> ", &printable(&text))?,
            CaseEvent::Dialogue { text, .. } => log.write("  ", &printable(&text))?,
            CaseEvent::Check(check) => {
                log.write(if counts { "" } else { "> " }, &result(&check))?;
                log.write("> ", &explain(&check))?;
            }
            CaseEvent::Note(line) => {
                log.write(
                    if counts { "" } else { "> " },
                    &format!("{}\n", one_line(&line)),
                )?;
            }
            _ => {}
        }
    }
    log.end_line()
}

struct Margins<'a> {
    file: &'a mut dyn Write,
    /// The margin of the line that has no newline yet.
    open_line: Option<&'static str>,
}

impl Margins<'_> {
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

    fn end_line(&mut self) -> io::Result<()> {
        self.open_line
            .take()
            .map_or(Ok(()), |_| self.file.write_all(b"\n"))
    }
}
