//! Compares one text with its baseline. This writes nothing: see [`decide`](super::decide).

use super::baselines::keys_of_case;
use super::file::SnapshotFile;
use super::key::SnapshotKey;
use super::normalize::{Normalizer, RulesVersion};
use super::origin::Origin;
use super::{advice, diff};
use crate::machine::facts::Facts;
use crate::results::check::Failure;
use crate::results::event::{BaselineFit, TakenSnapshot};
use crate::suite::Suite;
use crate::sys::error::Result;

/// Compares `raw`, for the check of that full name, with the most specific baseline of `base` that
/// applies to `facts`. There is a failure if they differ.
pub(crate) fn compare(
    suite: &Suite,
    check: &str,
    base: &SnapshotKey,
    facts: Facts,
    normalizer: &Normalizer,
    raw: &str,
) -> Result<(TakenSnapshot, Option<Failure>)> {
    let origin = Origin::of(&facts);
    let key = base.in_effect(&keys_of_case(suite, &base.case), &origin);
    let old = SnapshotFile::read(&suite.snapshots.join(key.path()))?;
    let under = |rules| SnapshotFile {
        origin: origin.clone(),
        rules,
        hold: None,
        text: normalizer.normalize(raw, rules),
    };
    let new = under(RulesVersion::CURRENT);
    let matches = |old: &SnapshotFile| {
        old.agrees_with(&new) || (old.rules < new.rules && old.agrees_with(&under(old.rules)))
    };
    let fit = match &old {
        None => BaselineFit::Missing,
        Some(old) if !matches(old) => BaselineFit::Different,
        Some(old) if origin.outranks(&old.origin) || old.rules < new.rules => BaselineFit::Outdated,
        Some(_) => BaselineFit::Same,
    };
    let failure = (!fit.is_a_match()).then(|| Failure {
        advice: Some(advice::for_new_text(suite, &key, old.as_ref(), &origin)),
        ..difference(&key, old.as_ref(), &new)
    });
    let taken = TakenSnapshot {
        check: check.into(),
        file: key.path(),
        text: new.text,
        facts,
        fit,
        is_outranked: old.is_some_and(|old| old.origin.outranks(&origin)),
        is_doubted: false,
    };
    Ok((taken, failure))
}

fn difference(key: &SnapshotKey, old: Option<&SnapshotFile>, new: &SnapshotFile) -> Failure {
    let (actual, diff) = match old {
        Some(old) => {
            let [old_text, new_text] = old.comparable(new);
            ("other text", diff::unified(&old_text, &new_text))
        }
        None => (
            "that there is no such snapshot",
            diff::unified("", &new.text),
        ),
    };
    Failure {
        expected: format!("the text of snapshots/{key}"),
        actual: actual.into(),
        diff: Some(diff),
        ..Failure::default()
    }
}
