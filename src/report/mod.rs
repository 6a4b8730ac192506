//! Reports, each made from the events of the cases alone.

mod console;
mod dejagnu;
mod html;
mod junit;

pub(crate) use console::{Console, print_summary, timing};
pub(crate) use dejagnu::{SUMMARY_FILE, read_summary};

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use crate::event::{CaseEvent, Check, Verdict};
use crate::run::EVENTS_FILE;
use crate::run::results::{Attempt, RESULTS_FILE, RunResults};
use crate::text::{indent, one_line, printable};
use crate::{Result, files};

const FILES: [&str; 5] = [
    RESULTS_FILE,
    SUMMARY_FILE,
    "gdb.log",
    "junit.xml",
    "report.html",
];

/// A run that dies must not leave the reports of the one before to be taken for its own.
pub(crate) fn remove_all(out: &Path) -> Result<()> {
    FILES
        .iter()
        .try_for_each(|name| files::remove(&out.join(name)))
}

pub(crate) fn write_all(results: &RunResults, out: &Path) -> Result<()> {
    let [json, summary, log, junit, html] = FILES.map(|name| out.join(name));
    files::replace_with(&json, |file| {
        serde_json::to_writer_pretty(&mut *file, results)
            .map_err(Into::into)
            .and_then(|()| writeln!(file))
    })?;
    files::replace_with(&summary, |file| dejagnu::write(results, None, file))?;
    files::replace_with(&junit, |file| junit::write(results, file))?;
    files::replace_with(&log, |file| dejagnu::write(results, Some(out), file))?;
    files::replace_with(&html, |file| html::write(results, out, file))
}

/// The events of an attempt, read as they are needed. Without its log, its checks alone.
fn events_of<'a>(attempt: &'a Attempt, out: &Path) -> impl Iterator<Item = CaseEvent> + use<'a> {
    let log = File::open(out.join(&attempt.folder).join(EVENTS_FILE)).ok();
    let lines = log
        .into_iter()
        .flat_map(|log| BufReader::new(log).lines().map_while(std::io::Result::ok));
    let mut logged = lines
        .filter_map(|line| serde_json::from_str(&line).ok())
        .fuse();
    // The results are the authority on checks: the log only says where each belongs.
    let mut checks = attempt.checks.iter().cloned().map(CaseEvent::Check);
    std::iter::from_fn(move || match logged.next() {
        Some(CaseEvent::Check(_)) | None => checks.next(),
        other => other,
    })
}

/// A check's name with its remark, as DejaGnu writes them.
pub(crate) fn title(check: &Check) -> String {
    let name = one_line(&check.name);
    let Some(remark) = &check.remark else {
        return name;
    };
    let label = match check.verdict {
        Verdict::XFail | Verdict::XPass | Verdict::KPass => "PRMS ",
        Verdict::KFail => "PRMS: ",
        _ => "",
    };
    // Readers take the last pair of parentheses for the remark.
    format!(
        "{name} ({label}{})",
        one_line(remark).replace('(', "[").replace(')', "]")
    )
}

/// Why a check failed, as indented lines.
pub(crate) fn explain(check: &Check) -> String {
    let Some(failure) = &check.failure else {
        return String::new();
    };
    let fields = [
        ("at", failure.site.as_deref()),
        ("command", failure.command.as_deref()),
        ("expected", Some(&*failure.expected)),
        (
            "got",
            Some(if failure.actual.is_empty() {
                "nothing"
            } else {
                &failure.actual
            }),
        ),
    ];
    let mut text = String::new();
    for (label, value) in fields
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?.trim_matches('\n'))))
    {
        text += &format!(
            "    {:<10}{}\n",
            format!("{label}:"),
            indent(value, &" ".repeat(14)).trim()
        );
    }
    text.extend(
        [&failure.diff, &failure.advice]
            .into_iter()
            .flatten()
            .map(|part| indent(part, "    ")),
    );
    printable(&text).into()
}
