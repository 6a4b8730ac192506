//! `review`, `accept` and `reject`: what becomes of pending snapshots.

use std::io::Write;
use std::path::PathBuf;

use anstyle::Style;

use super::arguments::Choice;
use super::selection::select;
use super::{App, say};
use crate::error::IoContext;
use crate::snapshot::{self, Pending, diff, pending_path};
use crate::suite::Suite;
use crate::text::{count, one_line};
use crate::{Result, files};

const HELD: &str = "other checks of its case failed";
const OUTRANKED: &str = "hardware recorded its baseline; pass --overwrite-hardware";

fn chosen_files(app: &App, filters: &[String], action: &str) -> Result<(Suite, Vec<PathBuf>)> {
    let suite = app.suite()?;
    suite.require_checkout(action)?;
    let filters = [filters, &app.common.filter].concat();
    let files = select(
        snapshot::pending_files(&suite),
        |file| snapshot::case_of(file),
        &filters,
        &[],
        "pending snapshot",
    )?;
    if files.is_empty() {
        say!("No snapshot is pending.");
    }
    Ok((suite, files))
}

fn chosen(app: &App, choice: &Choice, action: &str) -> Result<Vec<Pending>> {
    let (suite, files) = chosen_files(app, &choice.filters, action)?;
    files
        .iter()
        .filter_map(|file| Pending::read(&suite, file).transpose())
        .collect()
}

fn name(pending: &Pending) -> String {
    one_line(&pending.file.to_string_lossy())
}

pub(super) fn accept(app: &App, choice: &Choice, force: bool) -> Result<u8> {
    let mut has_left_any = false;
    for pending in chosen(app, choice, "accept")? {
        if pending.overwrites_hardware() && !choice.overwrite_hardware {
            say!("left      {}: {OUTRANKED}", name(&pending));
        } else if pending.new.is_held && !force {
            say!(
                "left      {}: {HELD}; review it, or pass --force",
                name(&pending)
            );
        } else {
            pending.accept()?;
            say!(
                "accepted  {} (from {})",
                name(&pending),
                one_line(&pending.new.origin.target)
            );
            continue;
        }
        has_left_any = true;
    }
    Ok(u8::from(has_left_any))
}

/// It reads none of them, so a damaged one can be rejected too.
pub(super) fn reject(app: &App, filters: &[String]) -> Result<u8> {
    let (suite, chosen) = chosen_files(app, filters, "reject")?;
    for file in chosen {
        files::remove(&pending_path(&suite.pending.join(&file)))?;
        say!("rejected  {}", one_line(&file.to_string_lossy()));
    }
    Ok(0)
}

pub(super) fn review(app: &App, choice: &Choice) -> Result<u8> {
    let (outranked, open): (Vec<_>, Vec<_>) = chosen(app, choice, "review")?
        .into_iter()
        .partition(|pending| pending.overwrites_hardware() && !choice.overwrite_hardware);
    outranked
        .iter()
        .for_each(|pending| say!("left {}: {OUTRANKED}", name(pending)));
    let (mut accepted, mut rejected, total) = (0, 0, open.len() + outranked.len());
    let groups = same_changes(open);
    for (group, number) in groups.iter().zip(1..) {
        show(group, &format!("{number}/{}", groups.len()));
        match ask(group.len())? {
            'a' => {
                accepted += group
                    .iter()
                    .try_for_each(Pending::accept)
                    .map(|()| group.len())?
            }
            'r' => {
                rejected += group
                    .iter()
                    .try_for_each(Pending::reject)
                    .map(|()| group.len())?
            }
            's' => {}
            _ => break,
        }
    }
    if total > 0 {
        say!(
            "\n{accepted} accepted, {rejected} rejected, {} still pending",
            total - accepted - rejected
        );
    }
    Ok(0)
}

/// A snapshot of a case that failed otherwise is always asked about alone.
fn same_changes(all: Vec<Pending>) -> Vec<Vec<Pending>> {
    let mut groups: Vec<(_, Vec<Pending>)> = Vec::new();
    for pending in all {
        let change = (!pending.new.is_held)
            .then(|| diff::replacements(pending.old_text(), &pending.new.text));
        match groups
            .iter_mut()
            .find(|(known, _)| change.is_some() && *known == change)
        {
            Some((_, group)) => group.push(pending),
            None => groups.push((change, vec![pending])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

fn show(group: &[Pending], place: &str) {
    let (first, bold) = (&group[0], Style::new().bold());
    say!("\n{bold}[{place}] {}{bold:#}", name(first));
    say!(
        "old: {}",
        first
            .old
            .as_ref()
            .map_or("none".into(), |old| one_line(&old.origin.to_string()))
    );
    say!("new: {}", one_line(&first.new.origin.to_string()));
    say!(
        "{}",
        diff::coloured(first.old_text(), &first.new.text).trim_end()
    );
    if first.new.is_held {
        say!("{bold}Careful: {HELD}.{bold:#}");
    }
    if group.len() > 1 {
        say!(
            "The same change is in {}:",
            count(group.len() - 1, "more snapshot")
        );
        group[1..]
            .iter()
            .for_each(|other| say!("  {}", name(other)));
    }
}

fn ask(snapshots: usize) -> Result<char> {
    let all = if snapshots > 1 {
        format!(" all {snapshots}")
    } else {
        String::new()
    };
    loop {
        print!("[a]ccept{all}, [r]eject{all}, [s]kip, [q]uit? ");
        std::io::stdout().flush().cannot("write standard output")?;
        let mut answer = String::new();
        if std::io::stdin()
            .read_line(&mut answer)
            .cannot("read standard input")?
            == 0
        {
            return Ok('q');
        }
        let answer = answer.trim().to_lowercase();
        if let Some(word) = ["accept", "reject", "skip", "quit"]
            .iter()
            .find(|word| !answer.is_empty() && word.starts_with(&answer))
        {
            return Ok(word.chars().next().unwrap_or('q'));
        }
    }
}
