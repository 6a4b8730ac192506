//! `review`: shows each change, and asks what to do with it.

use anstyle::Style;

use super::{Review, ReviewRequest, outranked_by};
use crate::snapshot::{Pending, Scope, diff};
use crate::sys::command_error::CommandResult;
use crate::sys::console::{print_now, say};
use crate::sys::error::{IoContext, Result};
use crate::sys::text::{count, one_line};

#[derive(Clone, Copy)]
enum ReviewAnswer {
    /// Without a scope, in place of the baseline that it was compared with.
    Accept(Option<Scope>),
    Reject,
    Skip,
    Quit,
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
    let groups = same_changes(open, &review);
    let mut rejected = 0;
    for (group, number) in groups.iter().zip(1..) {
        show(group, &review, &format!("{number}/{}", groups.len()));
        match ask(group)? {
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

/// A snapshot that is held or outdated is always asked about alone.
fn same_changes(all: Vec<Pending>, review: &Review) -> Vec<Vec<Pending>> {
    let mut groups: Vec<(_, Vec<Pending>)> = Vec::new();
    for pending in all {
        let [old, new] = pending.texts();
        // One question names one architecture and one version.
        let origin = pending.new.origin.clone();
        let change = (
            diff::replacements(&old, &new),
            origin,
            pending.key.is_overlay(),
        );
        let is_held = |pending: &Pending| {
            pending.new.hold.is_some() || review.why_outdated(pending).is_some()
        };
        let same = groups
            .iter_mut()
            .find(|(known, group)| *known == change && !is_held(&group[0]));
        match same {
            Some((_, group)) if !is_held(&pending) => group.push(pending),
            _ => groups.push((change, vec![pending])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

fn show(group: &[Pending], review: &Review, place: &str) {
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
    let held = first.new.hold.map(|hold| hold.reason());
    for why in held.into_iter().chain(review.why_outdated(first)) {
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
    let (plain_word, widest) = match first.key.is_overlay() {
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
