//! A glob over names.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::sys::text::re;

/// It also matches its own text, so that a name such as `print a[0]` can be pasted as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Pattern {
    text: String,
    /// `None` for a text with no special character.
    glob: Option<Glob>,
    /// Compiled on first use, since most globs of a long list never meet a name.
    matcher: OnceLock<GlobMatcher>,
}

impl Pattern {
    /// The text of the pattern that matches `name` alone.
    pub fn escape(name: &str) -> String {
        globset::escape(name)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, name: &str) -> bool {
        let matches = |glob: &Glob| {
            self.matcher
                .get_or_init(|| glob.compile_matcher())
                .is_match(name)
        };
        self.text == name || self.glob.as_ref().is_some_and(matches)
    }

    /// Pieces of text that are in every name that it matches.
    pub(super) fn fixed_pieces(&self) -> Vec<&str> {
        if self.glob.is_none() {
            return vec![&self.text];
        }
        // `**/` may match nothing, so a slash is not fixed. Nor is anything after a `{` counted.
        let special = re!(r"(?s)\[[!^]?\]?[^\]]*\]|\{.*|[*?/]");
        special
            .split(&self.text)
            .filter(|piece| !piece.is_empty())
            .collect()
    }

    /// Whether it is `name` written out, and no wildcard that happens to match.
    pub fn spells(&self, name: &str) -> bool {
        self.text == name || self.text == Self::escape(name)
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut glob = None;
        if Self::escape(text) != text {
            let built = GlobBuilder::new(text).backslash_escape(false).build();
            let built = built.map_err(|error| {
                let escaped = Self::escape(text);
                format!("{error}; for that very text, write {escaped:?}")
            })?;
            glob = Some(built);
        }
        Ok(Self {
            text: text.into(),
            glob,
            matcher: OnceLock::new(),
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
