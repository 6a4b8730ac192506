//! `review`: shows each change, and asks what to do with it.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;

use super::{Review, ReviewRequest, outranked_by};
use crate::machine::facts::Version;
use crate::snapshot::{Pending, Scope, diff};
use crate::sys::command_error::CommandResult;
use crate::sys::console::{print_now, say};
use crate::sys::error::{IoContext, Result};
use crate::sys::text::{count, one_line};

#[derive(Clone, Copy, PartialEq)]
enum ReviewAnswer {
    /// Without a scope, in place of the baseline that it was compared with.
    Accept(Option<Scope>),
    Reject,
    Skip,
    Quit,
}

/// Some words, and the words that took their place.
type Replacement = (String, String);

/// What an answer may rest on, besides the replacements.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Circumstances {
    architecture: String,
    version: Version,
    cautions: Vec<&'static str>,
}

/// Snapshots that one answer decides.
struct SameChange {
    replacements: BTreeSet<Replacement>,
    circumstances: Circumstances,
    snapshots: Vec<Pending>,
}

pub(crate) fn review(request: &ReviewRequest) -> CommandResult {
    let (mut review, all) = Review::open(request)?;
    let total = all.len() + review.left;
    let mut open = Vec::new();
    for pending in all {
        match &pending.old {
            Some(old)
                if old.origin.outranks(&pending.new.origin) && !request.overwrite_hardware =>
            {
                review.leave(&pending.key, &outranked_by(old.origin.authority()));
            }
            _ => open.push(pending),
        }
    }
    let changes = same_changes(open, &review);
    let mut rejected = 0;
    let mut answers = BTreeMap::new();
    for (change, number) in changes.iter().zip(1..) {
        let group = &change.snapshots;
        let place = format!("{number}/{}", changes.len());
        let keys = change
            .replacements
            .iter()
            .map(|words| (&change.circumstances, words));
        let earlier: Vec<_> = keys.clone().map(|key| answers.get(&key).copied()).collect();
        let answer = match earlier[..] {
            [Some(first), ..] if earlier.iter().all(|&other| other == Some(first)) => {
                say!(
                    "\n[{place}] {} has only changes that you have answered.",
                    group[0].key
                );
                first
            }
            _ => {
                show(change, &place);
                ask(group)?
            }
        };
        answers.extend(keys.map(|key| (key, answer)));
        match answer {
            ReviewAnswer::Accept(scope) => {
                for pending in group {
                    review.accept(pending, scope)?;
                }
            }
            ReviewAnswer::Reject => {
                for pending in group {
                    pending.dismiss(review.suite)?;
                }
                rejected += group.len();
            }
            ReviewAnswer::Skip => {}
            ReviewAnswer::Quit => break,
        }
    }
    if total > 0 {
        let accepted = review.accepted;
        let undecided = total - accepted - rejected;
        say!("\n{accepted} accepted, {rejected} rejected, {undecided} still pending");
    }
    review.warn_of_consequences();
    Ok(())
}

/// Those with the fewest replacements come first, since their answers may settle the others.
fn same_changes(all: Vec<Pending>, review: &Review) -> Vec<SameChange> {
    let mut changes: Vec<SameChange> = Vec::new();
    for pending in all {
        let [old, new] = pending.texts();
        let replacements = diff::replacements(&old, &new);
        let held = pending.new.hold.map(|hold| hold.reason());
        let circumstances = Circumstances {
            architecture: pending.new.origin.architecture.clone(),
            version: pending.new.origin.version(),
            cautions: held
                .into_iter()
                .chain(review.why_outdated(&pending))
                .collect(),
        };
        let same = changes.iter_mut().find(|known| {
            known.replacements == replacements && known.circumstances == circumstances
        });
        match same {
            Some(known) => known.snapshots.push(pending),
            None => changes.push(SameChange {
                replacements,
                circumstances,
                snapshots: vec![pending],
            }),
        }
    }
    changes.sort_by_key(|change| change.replacements.len());
    changes
}

fn show(change: &SameChange, place: &str) {
    let group = &change.snapshots;
    let first = &group[0];
    let bold = Style::new().bold();
    say!("\n{bold}[{place}] {}{bold:#}", first.key);
    match &first.old {
        Some(old) => say!("old: {}", one_line(&old.origin.to_string())),
        None => say!("old: none"),
    }
    say!("new: {}", one_line(&first.new.origin.to_string()));
    let [old, new] = first.texts();
    say!("{}", diff::coloured(&old, &new).trim_end());
    for why in &change.circumstances.cautions {
        say!("{bold}Careful: {why}.{bold:#}");
    }
    if group.len() > 1 {
        say!(
            "The same change is in {}:",
            count(group.len() - 1, "more snapshot")
        );
        for other in &group[1..] {
            say!("  {}", other.key);
        }
    }
}

fn ask(group: &[Pending]) -> Result<ReviewAnswer> {
    let first = &group[0];
    let origin = &first.new.origin;
    let these = match group.len() {
        1 => "it".into(),
        number => format!("these {number}"),
    };
    // The plain answer never deletes an overlay.
    let (plain_word, widest) = match group.iter().any(|pending| pending.key.is_overlay()) {
        true => ("as", "[a]s this overlay, [e]verywhere"),
        false => ("all", "for [a]ll"),
    };
    let question = format!(
        "Accept {these} {widest}, for this ar[c]hitecture ({}), from this [v]ersion on ({}),\n\
         or [r]eject, [s]kip, [q]uit? ",
        one_line(&origin.architecture),
        origin.version()
    );
    let answers = [
        ("accept", ReviewAnswer::Accept(None)),
        (plain_word, ReviewAnswer::Accept(None)),
        ("everywhere", ReviewAnswer::Accept(Some(Scope::All))),
        ("c", ReviewAnswer::Accept(Some(Scope::Architecture))),
        (
            "architecture",
            ReviewAnswer::Accept(Some(Scope::Architecture)),
        ),
        ("version", ReviewAnswer::Accept(Some(Scope::Version))),
        ("reject", ReviewAnswer::Reject),
        ("skip", ReviewAnswer::Skip),
        ("quit", ReviewAnswer::Quit),
    ];
    loop {
        print_now(&question)?;
        let Some(line) = std::io::stdin().lines().next() else {
            return Ok(ReviewAnswer::Quit);
        };
        let typed = line.cannot("read standard input")?.trim().to_lowercase();
        let meant = answers.iter().find(|(word, _)| word.starts_with(&typed));
        if let Some((_, answer)) = meant.filter(|_| !typed.is_empty()) {
            return Ok(*answer);
        }
    }
}
