//! Takes out of a transcript what the machine decides, and leaves what the program decides.
//!
//! Each line goes through a case's own rules, the dialect's table and the table for every GDB.

mod mi;
mod order;
mod rule;
mod table;

pub(crate) use rule::{LineKind, Rule};
pub(crate) use table::host_thread_row;

use std::borrow::Cow;

use regex::Regex;

use crate::sys::error::{Error, Result};
use crate::sys::text::{multi_line_regex, re};

/// The name of the rule that sorts, which on the command line looks at more than a line.
const WAVE_ORDER: &str = "order of waves";

/// What a dialect adds to the rules for every GDB.
pub(crate) type Rules = [Rule];

/// A snapshot records this, and is compared under the rules that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RulesVersion(pub u32);

impl RulesVersion {
    /// That of a snapshot which records none.
    pub const FIRST: Self = Self(1);
    pub const CURRENT: Self = Self(3);
}

/// A dialect's rules, with a case's changes to them.
#[derive(Clone)]
pub(crate) struct Normalizer {
    dialect: &'static Rules,
    added: Vec<(Regex, String)>,
    turned_off: Vec<String>,
}

impl Normalizer {
    pub fn new(dialect: &'static Rules) -> Self {
        Self {
            dialect,
            added: Vec::new(),
            turned_off: Vec::new(),
        }
    }

    /// Adds a rule, which sees the whole text before the others do.
    pub fn add(&mut self, pattern: &str, replacement: &str) -> Result<()> {
        let compiled = multi_line_regex(pattern)
            .map_err(|error| Error::Misuse(format!("the pattern of a rule is broken: {error}")))?;
        self.added.push((compiled, replacement.into()));
        Ok(())
    }

    pub fn turn_off(&mut self, name: &str) {
        self.turned_off.push(name.into());
    }

    /// The names of today's rules.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let rules = self.rules(RulesVersion::CURRENT);
        rules.map(|rule| rule.name).chain([WAVE_ORDER])
    }

    pub fn normalize(&self, text: &str, version: RulesVersion) -> String {
        let mut current = text.replace("\r\n", "\n");
        for (pattern, replacement) in &self.added {
            current = pattern.replace_all(&current, replacement).into_owned();
        }
        // One rule can uncover a match for another.
        loop {
            let next = self.once(&current, version);
            if next == current {
                return current;
            }
            current = next;
        }
    }

    fn is_on(&self, name: &str) -> bool {
        !self.turned_off.iter().any(|off| off == name)
    }

    fn rules(&self, version: RulesVersion) -> impl Iterator<Item = &'static Rule> {
        let all = self.dialect.iter().chain(mi::RULES).chain(table::RULES);
        all.filter(move |rule| rule.is_in(version) && self.is_on(rule.name))
    }

    fn once(&self, text: &str, version: RulesVersion) -> String {
        let plain = match text.contains('\x1b') {
            true => re!(r"\x1b\[[\d;?]*[A-Za-z]").replace_all(text, ""),
            false => text.into(),
        };
        let mut lines = Vec::new();
        for line in plain.lines() {
            let line = line.trim_start_matches('\r').trim_end();
            lines.extend(self.line(line, version));
        }
        if self.is_on(WAVE_ORDER) {
            order::sort_waves(&mut lines);
        }
        let text = lines.join("\n");
        match text.trim_matches('\n') {
            "" => String::new(),
            text => format!("{text}\n"),
        }
    }

    /// `None` if the line is dropped.
    fn line(&self, line: &str, version: RulesVersion) -> Option<String> {
        if line.is_empty() {
            return Some(String::new());
        }
        if version >= mi::SINCE
            && let Some(stream) = mi::StreamRecord::read(line)
        {
            return stream.with_lines(|line| self.line(line, version));
        }
        let kind = LineKind::of(line, version);
        let mut line = line.to_owned();
        for rule in self.rules(version) {
            line = rule.apply(line, kind, version)?;
        }
        Some(line)
    }
}

/// By today's rules.
pub(crate) fn normalize(text: &str, dialect: &'static Rules) -> String {
    Normalizer::new(dialect).normalize(text, RulesVersion::CURRENT)
}

/// Normalised `text` as a target with one flat address space would have printed it.
pub(crate) fn without_address_spaces(text: &str) -> Cow<'_, str> {
    re!(r"\b[a-z_]+#(<addr>|0x0\b)").replace_all(text, "$1")
}

pub(crate) fn is_thread_noise(line: &str) -> bool {
    table::thread_announcement().is_match(line)
}
