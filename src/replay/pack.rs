//! Joins the cases' own files into one recording that is safe to send.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use flate2::{Compression, GzBuilder};
use serde::Serialize;

use super::DIALOGUES_FILE;
use super::format::{FORMAT, RecordedEvent, RecordingHeader};
use super::privacy::{PrivacyMask, PrivateNames};
use crate::machine::target::TargetInfo;
use crate::results::format::{CaseResult, RunResults, Status};

/// The comment in a recording's gzip header, by which we know the file for ours.
pub(crate) const SIGNATURE: &str = "a recording of rocgdb-tests";

/// Writes, of each case in the output folder `out`, the attempt that its status rests on.
pub(crate) fn pack(results: &RunResults, out: &Path, file: &mut dyn Write) -> io::Result<()> {
    let mut packed = GzBuilder::new()
        .comment(SIGNATURE)
        .write(file, Compression::default());
    let cases = || results.cases.iter().filter(|case| case.id.is_case());

    // A replay chooses its dialect, baselines and expectations by these, even on a host called `gfx90a`.
    let target_words = format!("{} {}", results.target.name, results.target.architecture);
    let sparing_target = |mut names: PrivateNames| {
        names.spare_words_of(&target_words);
        names
    };
    // No job knows any in a replay, or where no case has run.
    let names_here = || PrivateNames::here(&[], &[]);

    let names = cases().find_map(|case| take_private_names(&mut events_of(case, out)));
    let mask = sparing_target(names.unwrap_or_else(names_here)).mask();
    let made_by = results.provenances().pop_first().cloned();
    let made_by = made_by.unwrap_or_default();
    let target = TargetInfo {
        // This path could lie anywhere, and says nothing on another machine.
        replay_of: None,
        ..results.target.clone()
    };
    let header = RecordingHeader {
        format: FORMAT,
        target: masked(&target, &mask)?,
        started: results.started.clone(),
        compiler: mask.apply(&made_by.compiler),
        suite: made_by.suite,
    };
    write_line(&header, &mut packed)?;

    for case in cases() {
        let mut events = events_of(case, out);
        if let Some(names) = take_private_names(&mut events) {
            hide(sparing_target(names), &mut events)?;
        } else if results.target.replay_of.is_none() {
            // `--failed` has kept this job from a release that wrote format 1.
            events = events.into_iter().map(|event| event.upgrade(1)).collect();
            hide(sparing_target(names_here()), &mut events)?;
        }
        write_line(&RecordedEvent::Case(case.id.clone()), &mut packed)?;
        for event in &events {
            write_line(event, &mut packed)?;
        }
    }
    packed.finish().map(drop)
}

pub(super) fn write_line(value: &impl Serialize, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "{}", serde_json::to_string(value)?)
}

/// A job that was killed early has left none. Leaving its case out would make the replay green.
fn events_of(case: &CaseResult, out: &Path) -> Vec<RecordedEvent> {
    let attempt = case.decisive().filter(|_| case.status != Status::NotRun);
    attempt
        .map(|attempt| super::read_events(&out.join(&attempt.folder).join(DIALOGUES_FILE)))
        .filter(|events| !events.is_empty())
        .unwrap_or_else(|| vec![RecordedEvent::NotRun])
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::causes::tests::test;
    use crate::results::check::{Check, Verdict};

    fn run_of(cases: Vec<CaseResult>) -> RunResults {
        let stored = include_str!("../../tests/fixtures/format-1/results.json");
        RunResults {
            cases,
            ..serde_json::from_str(stored).unwrap()
        }
    }

    fn packed(results: &RunResults, out: &Path) -> String {
        let mut file = Vec::new();
        pack(results, out, &mut file).unwrap();
        io::read_to_string(flate2::read::GzDecoder::new(&file[..])).unwrap()
    }

    #[test]
    fn a_case_that_left_no_dialogue_is_not_left_out() {
        let killed = Check::new("the case ends", Verdict::Unresolved, None);
        let results = run_of(vec![test("simple", [killed])]);
        let text = packed(&results, tempfile::tempdir().unwrap().path());
        assert!(
            text.ends_with("{\"case\":\"simple\"}\n\"not_run\"\n"),
            "{text}"
        );
    }

    #[test]
    fn the_header_is_masked_where_no_case_has_run_live() {
        let mut results = run_of(Vec::new());
        let host = rustix::system::uname();
        results.target.debugger = format!("gdb, built @{}", host.nodename().to_string_lossy());
        results.target.replay_of = Some("/scratch/zoe/nightly".into());
        let text = packed(&results, tempfile::tempdir().unwrap().path());
        assert!(
            text.contains("built @host\"") && !text.contains("zoe"),
            "{text}"
        );
    }

    #[test]
    fn a_job_of_format_1_is_upgraded_and_masked() {
        let results = run_of(vec![test("simple", [Check::passed("start")])]);
        let out = tempfile::tempdir().unwrap();
        let folder = out.path().join(results.cases[0].id.folder());
        let host = rustix::system::uname();
        let said = RecordedEvent::Said(0, format!("@{}", host.nodename().to_string_lossy()));
        crate::sys::files::replace_with(&folder.join(DIALOGUES_FILE), |file| {
            write_line(&RecordedEvent::Sent(0, "info inferiors\n".into()), file)?;
            write_line(&said, file)
        })
        .unwrap();
        let text = packed(&results, out.path());
        assert!(text.contains("housekeeping"), "{text}");
        assert!(text.contains(r#"[0,"@host"]"#), "{text}");
    }

    #[test]
    fn a_host_may_be_named_after_its_gpu() {
        let mut results = run_of(vec![test("simple", [Check::passed("start")])]);
        results.target.architecture = "gfx90a".into();
        let out = tempfile::tempdir().unwrap();
        let folder = out.path().join(results.cases[0].id.folder());
        let events = concat!(
            r#"{"private":{"folders":[],"words":[{"word":"gfx90a","replacement":"host","is_common":false}]}}"#,
            "\n",
            r#"{"said":[0,"a gfx90a, zoe@gfx90a"]}"#,
        );
        crate::sys::files::replace(&folder.join(DIALOGUES_FILE), events).unwrap();
        let text = packed(&results, out.path());
        assert!(text.contains(r#""architecture":"gfx90a""#), "{text}");
        assert!(text.contains("a gfx90a, zoe@host"), "{text}");
    }
}
