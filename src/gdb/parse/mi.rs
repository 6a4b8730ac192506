//! GDB/MI records. The parsers on crates.io are unmaintained, and reject the repeated keys and
//! bare tuples that gdb really prints.

use std::fmt;
use std::ops::Index;

use crate::gdb::syntax::unescape;

const DEEPEST_NESTING: usize = 64;

/// A value in a GDB/MI record. Indexing by a key or a position that it lacks gives `Missing`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MiValue {
    /// A quoted string.
    Text(String),
    /// A tuple or a list: its values in order, each with its key or an empty string.
    Items(Vec<(String, MiValue)>),
    /// No such value.
    Missing,
}

impl MiValue {
    /// The string, if this is one.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The values of a tuple or a list.
    pub fn items(&self) -> impl Iterator<Item = &MiValue> {
        self.pairs().iter().map(|(_, value)| value)
    }

    /// The values of a tuple or a list, to read as [`Rows`](crate::Rows).
    pub fn rows(&self) -> Vec<&MiValue> {
        self.items().collect()
    }

    /// One field of each row of a list, [as it prints](MiValue#impl-Display-for-MiValue).
    pub fn column(&self, field: &str) -> Vec<String> {
        self.items().map(|row| row[field].to_string()).collect()
    }

    fn pairs(&self) -> &[(String, MiValue)] {
        if let Self::Items(items) = self {
            items
        } else {
            &[]
        }
    }
}

/// A string prints as it is, and any other value as `-`.
impl fmt::Display for MiValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.text().unwrap_or("-"))
    }
}

/// Lets a case write `cx.check_eq(name, &record["reason"], "breakpoint-hit")`.
impl PartialEq<str> for MiValue {
    fn eq(&self, text: &str) -> bool {
        self.text() == Some(text)
    }
}

impl Index<&str> for MiValue {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.pairs()
            .iter()
            .find(|(name, _)| name == key)
            .map_or(&Self::Missing, |(_, value)| value)
    }
}

impl Index<usize> for MiValue {
    type Output = Self;

    fn index(&self, place: usize) -> &Self {
        self.items().nth(place).unwrap_or(&Self::Missing)
    }
}

/// A result or an asynchronous record of GDB/MI. Index it by the keys of its results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MiRecord {
    /// The number that the command started with.
    pub(crate) token: Option<u64>,
    /// With its sign: `^done`, `*stopped`, `=thread-selected`.
    pub class: String,
    /// What follows the class.
    pub results: MiValue,
}

impl Index<&str> for MiRecord {
    type Output = MiValue;

    fn index(&self, key: &str) -> &MiValue {
        &self.results[key]
    }
}

/// `None` for a stream record, a prompt, or a line that is not MI.
pub(crate) fn record(line: &str) -> Option<MiRecord> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let token = line[..line.len() - rest.len()].parse().ok();
    let (class, mut results) = rest.split_once(',').unwrap_or((rest, ""));
    let name = class.strip_prefix(['^', '*', '=', '+'])?;
    if name.is_empty()
        || !name
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    {
        return None;
    }
    let items = items(&mut results, 0)?;
    results.is_empty().then(|| MiRecord {
        token,
        class: class.into(),
        results: items,
    })
}

fn items(rest: &mut &str, depth: usize) -> Option<MiValue> {
    let mut items = Vec::new();
    while !rest.is_empty() && !rest.starts_with(['}', ']']) {
        let (key, after) = match rest.starts_with(['"', '{', '[']) {
            true => ("", *rest),
            false => rest.split_once('=')?,
        };
        *rest = after;
        items.push((key.into(), value(rest, depth)?));
        *rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    Some(MiValue::Items(items))
}

fn value(rest: &mut &str, depth: usize) -> Option<MiValue> {
    if let Some(quoted) = rest.strip_prefix('"') {
        let mut escaped = false;
        let end = quoted.bytes().position(|byte| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        })?;
        *rest = &quoted[end + 1..];
        return Some(MiValue::Text(unescape(&quoted[..end])));
    }
    let close = if rest.starts_with('{') { '}' } else { ']' };
    *rest = rest
        .strip_prefix(['{', '['])
        .filter(|_| depth < DEEPEST_NESTING)?;
    let inner = items(rest, depth + 1)?;
    *rest = rest.strip_prefix(close)?;
    Some(inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_results() {
        let line = r#"7^done,stack=[frame={level="0",func="a\"b\\"},frame={level="1"}],none=[],{bare="1"}"#;
        let found = record(line).unwrap();
        assert_eq!((found.token, found.class.as_str()), (Some(7), "^done"));
        assert_eq!(found["stack"][0]["func"].text(), Some("a\"b\\"));
        assert_eq!(found["stack"].items().count(), 2);
        assert_eq!(found["stack"][2]["func"], MiValue::Missing);
    }

    #[test]
    fn other_lines_are_not_records() {
        for line in [
            "~\"text\"",
            "(gdb) ",
            "^done,a=\"open",
            "^done,a={b=\"1\"]",
            "* 1 row",
        ] {
            assert_eq!(record(line), None, "{line}");
        }
    }
}
