//! `gdb.sum` and `gdb.log`, as GDB's `dg-extract-results.py` reads them.

use std::io::{self, Write};
use std::path::Path;

use super::{events_of, explain, title};
use crate::event::{CaseEvent, Check, Speaker, Verdict};
use crate::run::results::{Attempt, CaseResult, RunResults, Status};
use crate::text::{one_line, printable};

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
    writeln!(
        file,
        "\t\t=== gdb tests ===\n\nSchedule of variations:\n    unix\n\nRunning target unix"
    )?;
    writeln!(file, "Using target {}", results.target)?;
    for case in &results.cases {
        write_case(case, logs, file)?;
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
    let names = [
        (
            "paths in test names\t",
            decisive()
                .map(|attempt| attempt.names_with_paths.len())
                .sum(),
        ),
        (
            "duplicate test names\t",
            decisive()
                .map(|attempt| attempt.duplicate_names.len())
                .sum(),
        ),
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
    let script = format!("gdb.rocm/{}.exp", one_line(&case.name));
    let result = |check: &Check| format!("{}: {script}: {}\n", check.verdict, title(check));
    writeln!(file, "Running {script} ...")?;
    let Some(decisive) = case.decisive() else {
        return Ok(());
    };
    match logs {
        None => decisive
            .checks
            .iter()
            .try_for_each(|check| file.write_all(result(check).as_bytes()))?,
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

/// The results in any `gdb.sum`, each named without its remark.
pub(crate) fn read_summary(text: &str) -> Vec<(String, Verdict)> {
    let result = |line: &str| {
        let (label, name) = line.trim_end().split_once(": ")?;
        let verdict = Verdict::ALL
            .into_iter()
            .find(|verdict| verdict.label() == label)?;
        let mut name = name;
        while let Some((before, _)) = name
            .strip_suffix(')')
            .and_then(|name| name.rsplit_once(" ("))
        {
            name = before;
        }
        Some((name.to_owned(), verdict))
    };
    text.lines().filter_map(result).collect()
}
