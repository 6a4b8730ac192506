//! A word that a parser needs, in every spelling that it has had.

use std::fmt;

use crate::sys::error::Error;

/// Its spellings, between `|`. The first is its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Word(pub &'static str);

impl Word {
    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.0.split('|')
    }

    pub fn name(self) -> &'static str {
        self.spellings().next().unwrap_or_default()
    }

    pub fn is(self, text: &str) -> bool {
        self.spellings().any(|spelling| text == spelling)
    }

    pub fn is_in(self, text: &str) -> bool {
        self.spellings().any(|spelling| text.contains(spelling))
    }

    pub fn starts(self, text: &str) -> bool {
        self.strip_from(text).is_some()
    }

    /// What follows it at the start of `text`.
    pub fn strip_from(self, text: &str) -> Option<&str> {
        self.spellings()
            .find_map(|spelling| text.strip_prefix(spelling))
    }
}

/// As a part of a regular expression.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spellings: Vec<String> = self.spellings().map(regex::escape).collect();
        write!(f, "(?:{})", spellings.join("|"))
    }
}

/// The error for `text` not being `what`, with the file that holds the words for reading that.
pub(crate) fn unreadable(what: &str, words_file: &str, text: impl Into<String>) -> Error {
    Error::unexpected(
        format!("{what} (if its wording has changed, see {words_file})"),
        text,
    )
}
