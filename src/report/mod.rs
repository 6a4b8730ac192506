//! Reports, each made from the events of the cases alone.

mod console;
mod dejagnu;
mod github;
mod html;
mod junit;
mod summary;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod timeline;
mod words;

pub(crate) use console::{Console, ConsoleStyle, TIMING_HEADING, timing};
pub(crate) use dejagnu::SUMMARY_FILE;
pub(crate) use junit::{is_note_of_early_end, write_note_of_early_end};
pub(crate) use summary::print_summary;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::Serialize;

use crate::causes::{self, FailureGroup, Standing, SymptomKind};
use crate::replay::{self, RECORDING_FILE};
use crate::results::test_id::TestId;
use crate::sys::error::Result;
use crate::sys::files;

use crate::results::event_log::events_of;
use crate::results::format::{RESULTS_FILE, RunResults};

pub(crate) const JUNIT_FILE: &str = "junit.xml";

/// One file of a run's reports.
pub(crate) struct ReportFile {
    pub file: &'static str,
    /// What the start of the file holds if we wrote it, in any release.
    signatures: &'static [&'static str],
    /// The path is the output folder, which holds the jobs' events.
    write: fn(&RunResults, &Path, &mut dyn Write) -> io::Result<()>,
}

const DEJAGNU_SIGNATURES: &[&str] = &["\nRunning target ", "\nUsing target "];

pub(crate) const REPORTS: [ReportFile; 6] = [
    ReportFile {
        file: RESULTS_FILE,
        signatures: &["\"format\":", "\"wave_size\":"],
        write: write_json,
    },
    ReportFile {
        file: SUMMARY_FILE,
        signatures: DEJAGNU_SIGNATURES,
        write: |results, _, file| dejagnu::write(results, None, file),
    },
    ReportFile {
        file: JUNIT_FILE,
        signatures: &["<testsuites name=\"rocgdb-tests"],
        write: |results, _, file| junit::write(results, file),
    },
    ReportFile {
        file: "gdb.log",
        signatures: DEJAGNU_SIGNATURES,
        write: |results, out, file| dejagnu::write(results, Some(out), file),
    },
    ReportFile {
        file: "report.html",
        signatures: &["<title>rocgdb-tests on "],
        write: html::write,
    },
    ReportFile {
        file: RECORDING_FILE,
        signatures: &[replay::SIGNATURE],
        write: replay::pack,
    },
];

impl ReportFile {
    /// Whether `path` is such a report of ours, and not another program's file of that name.
    pub fn is_at(&self, path: &Path) -> bool {
        let start = start_of(path);
        self.signatures
            .iter()
            .all(|signature| start.contains(signature))
    }

    pub fn write(&self, results: &RunResults, out: &Path) -> Result<()> {
        files::replace_with(&out.join(self.file), |file| {
            (self.write)(results, out, file)
        })
    }
}

/// The first lines of a plain file, or nothing.
pub(crate) fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    if path.symlink_metadata().is_ok_and(|file| file.is_file()) {
        let _ = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    }
    String::from_utf8_lossy(&start).into()
}

/// `results.json`. The causes follow from the results, so they are written and never read.
#[derive(Serialize)]
struct StoredResults<'a> {
    #[serde(flatten)]
    results: &'a RunResults,
    causes: Vec<StoredCause<'a>>,
}

#[derive(Serialize)]
struct StoredCause<'a> {
    summary: &'a str,
    kind: SymptomKind,
    cases: Vec<&'a TestId>,
    /// Those in which it fails the run.
    new_in: Vec<&'a TestId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    core: Option<&'a Path>,
}

impl<'a> StoredCause<'a> {
    fn of(group: &'a FailureGroup) -> Self {
        let members = || group.members.iter();
        let new = members().filter(|member| member.standing() == Standing::New);
        Self {
            summary: &group.summary,
            kind: group.kind,
            cases: members().map(|member| &member.case.id).collect(),
            new_in: new.map(|member| &member.case.id).collect(),
            core: group.core(),
        }
    }
}

fn write_json(results: &RunResults, _: &Path, file: &mut dyn Write) -> io::Result<()> {
    let groups = causes::group(&results.cases);
    let causes = groups.iter().map(StoredCause::of).collect();
    serde_json::to_writer_pretty(&mut *file, &StoredResults { results, causes })?;
    writeln!(file)
}
