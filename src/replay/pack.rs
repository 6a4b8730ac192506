//! Joins the cases' own files into one recording that is safe to send.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use flate2::{Compression, GzBuilder};
use serde::Serialize;

use super::DIALOGUES_FILE;
use super::format::{FORMAT, RecordedEvent, RecordingHeader};
use super::privacy::{PrivacyMask, PrivateNames};
use crate::results::format::{CaseResult, RunResults, Status};

/// The comment in a recording's gzip header, by which we know the file for ours.
pub(crate) const SIGNATURE: &str = "a recording of rocgdb-tests";

/// Writes, of each case in the output folder `out`, the attempt that its status rests on.
pub(crate) fn pack(results: &RunResults, out: &Path, file: &mut dyn Write) -> io::Result<()> {
    let mut packed = GzBuilder::new()
        .comment(SIGNATURE)
        .write(file, Compression::default());
    let cases = || results.cases.iter().filter(|case| case.id.is_case());

    let names = cases().find_map(|case| take_private_names(&mut events_of(case, out)));
    let mask = names.unwrap_or_default().mask();
    let made_by = results.provenances().pop_first().cloned();
    let made_by = made_by.unwrap_or_default();
    let header = RecordingHeader {
        format: FORMAT,
        target: masked(&results.target, &mask)?,
        started: results.started.clone(),
        compiler: mask.apply(&made_by.compiler),
        suite: made_by.suite,
    };
    write_line(&header, &mut packed)?;

    for case in cases() {
        let mut events = events_of(case, out);
        if let Some(names) = take_private_names(&mut events) {
            hide(names, &mut events)?;
        }
        if !events.is_empty() {
            write_line(&RecordedEvent::Case(case.id.clone()), &mut packed)?;
        }
        for event in &events {
            write_line(event, &mut packed)?;
        }
    }
    packed.finish().map(drop)
}

pub(super) fn write_line(value: &impl Serialize, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "{}", serde_json::to_string(value)?)
}

fn events_of(case: &CaseResult, out: &Path) -> Vec<RecordedEvent> {
    match case.decisive() {
        Some(attempt) if case.status != Status::NotRun => {
            super::read_events(&out.join(&attempt.folder).join(DIALOGUES_FILE))
        }
        _ => vec![RecordedEvent::NotRun],
    }
}

/// Each part of a spread case has a folder of its own, so their names are joined.
fn take_private_names(events: &mut Vec<RecordedEvent>) -> Option<PrivateNames> {
    let private = events.extract_if(.., |event| matches!(event, RecordedEvent::Private(_)));
    let all = private.filter_map(|event| match event {
        RecordedEvent::Private(names) => Some(*names),
        _ => None,
    });
    all.reduce(PrivateNames::and_folders_of)
}

fn hide(mut names: PrivateNames, events: &mut [RecordedEvent]) -> io::Result<()> {
    // A replay types the same words on another machine, and must find them here.
    let folders = names.folders_only().mask();
    for event in events.iter() {
        match event {
            RecordedEvent::Sent(_, line) | RecordedEvent::Housekeeping(_, line) => {
                names.spare_words_of(&folders.apply(line));
            }
            RecordedEvent::Started { arguments, .. } => {
                names.spare_words_of(&folders.apply(&arguments.join(" ")));
            }
            _ => {}
        }
    }

    let mask = names.mask();
    let mut streams: BTreeMap<_, Vec<&mut String>> = BTreeMap::new();
    let mut part = 0;
    for event in events {
        match event {
            RecordedEvent::Part => part += 1,
            RecordedEvent::Said(number, text) => {
                let stream = (part, *number, "debugger");
                streams.entry(stream).or_default().push(text);
            }
            RecordedEvent::Printed(number, text) | RecordedEvent::Drained(number, text) => {
                let stream = (part, *number, "program");
                streams.entry(stream).or_default().push(text);
            }
            RecordedEvent::Sent(_, line) | RecordedEvent::Housekeeping(_, line) => {
                *line = mask.apply(line);
            }
            RecordedEvent::Started { arguments, .. } => *arguments = masked(arguments, &mask)?,
            RecordedEvent::Answer { question, answer } => {
                *answer = masked(answer, &mask)?;
                *question = question.without_folders(&folders);
            }
            _ => {}
        }
    }
    for pieces in streams.values_mut() {
        mask.apply_across(pieces);
    }
    Ok(())
}

/// `value` with every text in it masked.
fn masked<T: Serialize + serde::de::DeserializeOwned>(
    value: &T,
    mask: &PrivacyMask,
) -> serde_json::Result<T> {
    fn visit(value: &mut serde_json::Value, mask: &PrivacyMask) {
        match value {
            serde_json::Value::String(text) => *text = mask.apply(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| visit(item, mask)),
            serde_json::Value::Object(map) => map.values_mut().for_each(|item| visit(item, mask)),
            _ => {}
        }
    }
    let mut tree = serde_json::to_value(value)?;
    visit(&mut tree, mask);
    serde_json::from_value(tree)
}
