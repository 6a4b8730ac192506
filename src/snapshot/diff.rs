//! Differences between two texts.

use std::collections::BTreeSet;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, DiffTag, TextDiff};

use crate::sys::text::{abridge, printable, re};

const LIMIT: Duration = Duration::from_secs(2);
const CONTEXT_LINES: usize = 3;

fn with_newline(text: &str) -> String {
    if text.trim_end().is_empty() {
        String::new()
    } else {
        format!("{}\n", text.trim_end())
    }
}

pub(crate) fn unified(old: &str, new: &str) -> String {
    let old = with_newline(old);
    let new = with_newline(new);
    let diff = TextDiff::configure().timeout(LIMIT).diff_lines(&old, &new);
    abridge(
        &diff
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .to_string(),
        64 << 10,
    )
    .into()
}

/// For a terminal, with the words that changed standing out.
pub(crate) fn coloured(old: &str, new: &str) -> String {
    let old = with_newline(old);
    let new = with_newline(new);
    let diff = TextDiff::configure().timeout(LIMIT).diff_lines(&old, &new);
    let hunks = diff.grouped_ops(CONTEXT_LINES).into_iter().map(|hunk| {
        let mut text = String::new();
        for change in hunk
            .iter()
            .flat_map(|operation| diff.iter_inline_changes(operation))
        {
            let (sign, line) = match change.tag() {
                ChangeTag::Delete => ('-', AnsiColor::Red.on_default()),
                ChangeTag::Insert => ('+', AnsiColor::Green.on_default()),
                ChangeTag::Equal => (' ', Style::new()),
            };
            text += &format!("{line}{sign}{line:#}");
            for (has_changed, words) in change.iter_strings_lossy() {
                let style = if has_changed { line.invert() } else { line };
                text += &format!(
                    "{style}{}{style:#}",
                    printable(words.trim_end_matches('\n'))
                );
            }
            text.push('\n');
        }
        text
    });
    hunks.collect::<Vec<_>>().join("...\n")
}

/// Which words became which, wherever and however often. Snapshots with the same set show the
/// same change.
pub(crate) fn replacements(old: &str, new: &str) -> BTreeSet<(String, String)> {
    let old = with_newline(old);
    let new = with_newline(new);
    let [old, new] = [&old, &new].map(|text| words(text));
    let diff = TextDiff::configure().timeout(LIMIT).diff_slices(&old, &new);
    let changes = diff
        .ops()
        .iter()
        .map(|operation| operation.as_tag_tuple())
        .filter(|(tag, ..)| *tag != DiffTag::Equal);
    changes
        .map(|(_, was, is)| (old[was].concat(), new[is].concat()))
        .collect()
}

fn words(text: &str) -> Vec<&str> {
    let found = re!(r"\w+|[^\w]").find_iter(text);
    found.map(|word| word.as_str()).collect()
}
