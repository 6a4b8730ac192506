//! The words in which a wrong answer differs from the right one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use super::symptom::quoted;
use crate::sys::text::re;

/// The words and signs that an answer has lost and gained, wherever and however often. They are
/// counted and not aligned, so the same change gives the same words in every text.
pub(super) struct ChangedWords<'a> {
    lost: Vec<String>,
    gained: Vec<&'a str>,
}

impl<'a> ChangedWords<'a> {
    /// Of a snapshot's unified diff.
    pub fn in_diff(diff: &'a str) -> Option<Self> {
        let side = |sign| {
            let lines = diff.lines().filter_map(move |line| line.strip_prefix(sign));
            lines.flat_map(words).collect::<Vec<_>>()
        };
        Self::between(&side('-'), &side('+')).filter(|_| !is_first_text(diff))
    }

    /// Of a check that expected a value, or a match for a pattern that is plain text.
    pub fn in_answer(expected: &str, reply: &'a str) -> Option<Self> {
        let pattern = expected.strip_prefix("a match for /");
        let expected = match pattern.and_then(|pattern| pattern.strip_suffix('/')) {
            Some(pattern) => text_of_pattern(pattern)?,
            None => expected.into(),
        };
        // A pattern may or may not spell out the `$1 = ` before a value.
        let history = re!(r"\A\s*(?:\$\w*)? ?= ");
        let start = |text| history.find(text).map_or(0, |found| found.end());
        let old = words(&expected[start(&expected)..]);
        let new = words(&reply[start(reply)..]);
        // Texts that have little in common were not reworded.
        let is_alike = surplus(&old, &new).len() * 2 <= old.len();
        Self::between(&old, &new).filter(|_| is_alike && !old.is_empty())
    }

    /// `None` if a value is gone, or no word changed. The words then say too little to join two
    /// failures by.
    fn between(old: &[&str], new: &[&'a str]) -> Option<Self> {
        let is_value = |word: &str| re!(r"^(?:\d\w*|true|false|Some|None)$").is_match(word);
        let lost = distinct(surplus(old, new));
        let mut gained = distinct(surplus(new, old));
        gained.retain(|word| !is_value(word));
        let says_enough = !lost.iter().any(|word| is_value(word)) && lost.len() + gained.len() > 0;
        let lost = lost.into_iter().map(String::from).collect();
        says_enough.then_some(Self { lost, gained })
    }

    pub fn key(&self) -> String {
        let lost: BTreeSet<_> = self.lost.iter().collect();
        let gained: BTreeSet<_> = self.gained.iter().collect();
        format!("{lost:?} {gained:?}")
    }
}

impl fmt::Display for ChangedWords<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lost = quoted(&self.lost.join(" "));
        let gained = quoted(&self.gained.join(" "));
        match (self.lost.is_empty(), self.gained.is_empty()) {
            (true, _) => write!(f, "`{gained}` appeared"),
            (_, true) => write!(f, "`{lost}` is gone"),
            _ => write!(f, "`{lost}` became `{gained}`"),
        }
    }
}

/// Whether `diff` is that of a snapshot with no baseline, in which every word is new.
pub(super) fn is_first_text(diff: &str) -> bool {
    diff.starts_with("@@ -0,0 ")
}

fn words(text: &str) -> Vec<&str> {
    let found = re!(r"-?\d\w*|\w+|\S").find_iter(text);
    found.map(|word| word.as_str()).collect()
}

/// The uses of words in `these` beyond their number in `those`.
fn surplus<'a>(these: &[&'a str], those: &[&str]) -> Vec<&'a str> {
    let mut unmatched: HashMap<&str, isize> = HashMap::new();
    for word in those {
        *unmatched.entry(word).or_default() += 1;
    }
    let mut surplus = Vec::new();
    for &word in these {
        let left = unmatched.entry(word).or_default();
        *left -= 1;
        if *left < 0 {
            surplus.push(word);
        }
    }
    surplus
}

fn distinct(mut words: Vec<&str>) -> Vec<&str> {
    let mut seen = HashSet::new();
    words.retain(|word| seen.insert(*word));
    words
}

/// The text that a regular expression asks for, if it has wildcards only at its start and end.
fn text_of_pattern(pattern: &str) -> Option<String> {
    let edges = re!(r"\A\^?(?:\.\*)?(?:\\\$(?:\[0-9\]\+|\\[d]\+))?|(?:\.\*)?\$?\z");
    let pattern = edges.replace_all(pattern, "");
    let escape = re!(r"\\([^\w])");
    let has_wildcard = re!(r"[\\\[(|+*?]").is_match(&escape.replace_all(&pattern, ""));
    (!has_wildcard).then(|| escape.replace_all(&pattern, "$1").into())
}
