//! One row of the table of rules, and the kinds of line that it applies to.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Captures, Regex};

use super::RulesVersion;
use crate::sys::text::re;

/// A pattern that is compiled when a line first needs it.
type LazyRegex = fn() -> &'static Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LineKind {
    /// What was typed, after its prompt.
    Command,
    /// A numbered line of the program.
    Source,
    /// `NAME = VALUE`.
    Value,
    /// What `x` and `disassemble` print.
    Memory,
    /// A register that holds a bit for each lane, and so never an address.
    LaneMask,
    /// Frames, tables, announcements and all else.
    Message,
}

impl LineKind {
    pub(super) fn of(line: &str, version: RulesVersion) -> Self {
        let is_numbered = |(number, _): (&str, &str)| number.parse::<u32>().is_ok();
        if version > RulesVersion::FIRST && is_lane_mask(line) {
            Self::LaneMask
        } else if line.contains(" = ") && is_value(line, version) {
            Self::Value
        } else if line.split_once('\t').is_some_and(is_numbered) {
            Self::Source
        } else if line.starts_with("(gdb) ") {
            Self::Command
        } else if line.contains(":\t") && is_memory(line, version) {
            Self::Memory
        } else {
            Self::Message
        }
    }

    /// Where `line` holds strings of the program's, as opposed to names that the debugger quotes.
    fn strings(self, line: &str) -> Vec<Range<usize>> {
        let pattern = match self {
            _ if !line.contains('"') => return Vec::new(),
            Self::Value | Self::Memory => re!(r#"'\\?"'|("(?:[^"\\]|\\.)*")"#),
            // In a record of the machine interface, every field is quoted.
            Self::Message if !re!(r"^\d*[\^*=][a-z-]+,").is_match(line) => {
                // Nor is a field such as `target-id` the program's: no variable has a hyphen.
                re!(
                    r#"'\\?"'|\w-\w+="(?:[^"\\]|\\.)*"|(?:= ?|> |0x[0-9a-f]+ )[LuU]?("(?:[^"\\]|\\.)*")"#
                )
            }
            _ => return Vec::new(),
        };
        let strings = pattern.captures_iter(line).filter_map(|found| found.get(1));
        let between_quotes = |string: regex::Match| string.start() + 1..string.end() - 1;
        strings.map(between_quotes).collect()
    }
}

/// A row of `info registers`, or what `display` prints.
fn is_lane_mask(line: &str) -> bool {
    re!(r"^(?:(?:exec|vcc) +|\d+: (?:/\w+ )?\$(?:exec|vcc) = )0x").is_match(line)
}

fn is_value(line: &str, version: RulesVersion) -> bool {
    let named =
        re!(r"^(?:(?:Value returned is )?\$(?:\d+|<n>)|(?:Old v|New v|V)alue|\d+: .*?| *\w+) = ");
    let is_member = || re!(r"^ +(?:\[.*?\]|<.*?>|static \w+) = ").is_match(line);
    named.is_match(line) || (version > RulesVersion::FIRST && is_member())
}

fn is_memory(line: &str, version: RulesVersion) -> bool {
    let address = match version {
        RulesVersion::FIRST => re!(r"^(?:\w+#)?(?:0x[0-9a-f]+|<addr>)(?: <.*>)?:\t"),
        _ => re!(r"^(?:=> |   )?(?:\w+#)?(?:0x[0-9a-f]+|<addr>)(?: <.*>)?:\t"),
    };
    address.is_match(line)
}

#[derive(Clone, Copy)]
enum Action {
    DropLine,
    /// With `$1` and the like, as in [`Regex::replace_all`].
    Replace(&'static str),
    /// `None` leaves the match as it is.
    Rewrite(fn(&Captures) -> Option<String>),
}

/// Rows that do one job share a name, by which a case can turn them off.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub name: &'static str,
    pattern: LazyRegex,
    action: Action,
    kinds: &'static [LineKind],
    line: Option<LazyRegex>,
    since: RulesVersion,
    until: RulesVersion,
}

impl Rule {
    const fn new(name: &'static str, pattern: LazyRegex, action: Action) -> Self {
        Self {
            name,
            pattern,
            action,
            kinds: &[LineKind::Message],
            line: None,
            since: RulesVersion::FIRST,
            until: RulesVersion::CURRENT,
        }
    }

    pub const fn drop_line(name: &'static str, pattern: LazyRegex) -> Self {
        Self::new(name, pattern, Action::DropLine)
    }

    pub const fn replace(name: &'static str, pattern: LazyRegex, with: &'static str) -> Self {
        Self::new(name, pattern, Action::Replace(with))
    }

    pub const fn rewrite(
        name: &'static str,
        pattern: LazyRegex,
        rewrite: fn(&Captures) -> Option<String>,
    ) -> Self {
        Self::new(name, pattern, Action::Rewrite(rewrite))
    }

    /// Without this, a rule applies to messages alone.
    pub const fn on(self, kinds: &'static [LineKind]) -> Self {
        Self { kinds, ..self }
    }

    pub const fn in_lines(self, line: LazyRegex) -> Self {
        let line = Some(line);
        Self { line, ..self }
    }

    pub const fn since(self, version: u32) -> Self {
        let since = RulesVersion(version);
        Self { since, ..self }
    }

    /// The last version that has the rule.
    pub const fn until(self, version: u32) -> Self {
        let until = RulesVersion(version);
        Self { until, ..self }
    }

    pub(super) fn is_in(&self, version: RulesVersion) -> bool {
        (self.since..=self.until).contains(&version)
    }

    /// `None` if the line is dropped.
    pub(super) fn apply(
        &self,
        line: String,
        kind: LineKind,
        version: RulesVersion,
    ) -> Option<String> {
        let applies = self.kinds.contains(&kind)
            && self.line.is_none_or(|pattern| pattern().is_match(&line))
            && (self.pattern)().is_match(&line);
        if !applies {
            return Some(line);
        }
        if matches!(self.action, Action::DropLine) {
            return None;
        }
        let strings = match version {
            RulesVersion::FIRST => Vec::new(),
            _ => kind.strings(&line),
        };
        let replaced = (self.pattern)().replace_all(&line, |found: &Captures| {
            let start = found.get_match().start();
            let is_in_string = strings.iter().any(|string| string.contains(&start));
            let changed = match self.action {
                _ if is_in_string => None,
                Action::DropLine => None,
                Action::Rewrite(rewrite) => rewrite(found),
                Action::Replace(with) => {
                    let mut expanded = String::new();
                    found.expand(with, &mut expanded);
                    Some(expanded)
                }
            };
            changed.unwrap_or_else(|| found[0].to_owned())
        });
        Some(Cow::into_owned(replaced))
    }
}
