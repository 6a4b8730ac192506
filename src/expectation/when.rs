//! The conditions of an entry, over the facts of where a job runs.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use toml::Value;

use super::Pattern;
use crate::machine::facts::{Facts, Version};
use crate::sys::text::re;

/// Every condition that is given must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of facts")]
pub(crate) struct When {
    target: Option<AnyOf<Pattern>>,
    architecture: Option<AnyOf<Pattern>>,
    features: Option<AnyOf<Pattern>>,
    device: Option<AnyOf<Pattern>>,
    wave_size: Option<AnyOf<u32>>,
    emulated: Option<bool>,
    emulator: Option<AnyOf<Pattern>>,
    upstream: Option<bool>,
    debugger: Option<AnyOf<ToolCondition>>,
    debugger_version: Option<AnyOf<VersionRange>>,
    compiler: Option<AnyOf<ToolCondition>>,
    compiler_version: Option<AnyOf<VersionRange>>,
}

impl When {
    /// A glob in `target` that matches none of `names`.
    pub fn unknown_target(&self, names: &[&str]) -> Option<&Pattern> {
        let AnyOf(globs) = self.target.as_ref()?;
        let is_known = |glob: &Pattern| names.iter().any(|name| glob.matches(name));
        globs.iter().find(|glob| !is_known(glob))
    }

    pub fn holds(&self, facts: &Facts) -> bool {
        let has_feature = |glob: &Pattern| facts.features.iter().any(|name| glob.matches(name));
        allows(&self.target, |glob| glob.matches(&facts.target))
            && allows(&self.architecture, |glob| glob.matches(&facts.architecture))
            && allows(&self.features, has_feature)
            && allows(&self.device, |glob| glob.matches(&facts.device))
            && allows(&self.wave_size, |size| *size == facts.wave_size)
            && allows(&self.emulator, |glob| {
                facts
                    .emulator
                    .as_ref()
                    .is_some_and(|name| glob.matches(name))
            })
            && self.emulated.is_none_or(|wanted| wanted == facts.emulated)
            && self
                .upstream
                .is_none_or(|wanted| wanted == facts.upstream_gdb)
            && allows(&self.debugger, |tool| {
                tool.matches(&facts.debugger, facts.debugger_version)
            })
            && allows(&self.debugger_version, |versions| {
                versions.contain(facts.debugger_version)
            })
            && allows(&self.compiler, |tool| {
                tool.matches(&facts.compiler, facts.compiler_version)
            })
            && allows(&self.compiler_version, |versions| {
                versions.contain(facts.compiler_version)
            })
    }
}

fn allows<T>(condition: &Option<AnyOf<T>>, is_met: impl Fn(&T) -> bool) -> bool {
    match condition {
        Some(AnyOf(choices)) => choices.iter().any(is_met),
        None => true,
    }
}

/// One value, or a list of them.
#[derive(Clone, Debug)]
pub(super) struct AnyOf<T>(pub Vec<T>);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for AnyOf<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match Value::deserialize(deserializer)? {
            Value::Array(values) => values,
            value => vec![value],
        };
        if values.is_empty() {
            return Err(de::Error::custom("an empty list matches nothing"));
        }
        let mut choices = Vec::new();
        for value in values {
            let text = match value {
                Value::String(text) => text,
                Value::Integer(number) => number.to_string(),
                // As a number, version 16.10 would be 16.1.
                other => return Err(de::Error::custom(format!("{other} must be text in quotes"))),
            };
            let refuse = |cause| de::Error::custom(format!("{text:?} is not valid here: {cause}"));
            choices.push(text.parse().map_err(refuse)?);
        }
        Ok(Self(choices))
    }
}

impl<T: Display> Serialize for AnyOf<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(T::to_string))
    }
}

/// A debugger or a compiler, by its version or by the line in which it gives that.
#[derive(Clone, Debug)]
enum ToolCondition {
    VersionRange(VersionRange),
    Line(Pattern),
}

impl ToolCondition {
    fn matches(&self, line: &str, version: Version) -> bool {
        match self {
            Self::VersionRange(versions) => versions.contain(version),
            Self::Line(glob) => glob.matches(line),
        }
    }
}

impl FromStr for ToolCondition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if re!(r"^\s*[<>=!~^\d]").is_match(text) {
            text.parse().map(Self::VersionRange)
        } else {
            text.parse().map(Self::Line)
        }
    }
}

impl Display for ToolCondition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::VersionRange(versions) => versions.fmt(f),
            Self::Line(glob) => glob.fmt(f),
        }
    }
}

/// Such as `>=16.2, <17`.
#[derive(Clone, Debug)]
struct VersionRange {
    text: String,
    bounds: Vec<VersionBound>,
}

/// A major version alone stands for all its minor ones, so 16.3 is `<=16`.
#[derive(Clone, Debug)]
struct VersionBound {
    relation: fn(std::cmp::Ordering) -> bool,
    major: u32,
    minor: Option<u32>,
}

impl VersionRange {
    fn contain(&self, version: Version) -> bool {
        let is_within = |bound: &VersionBound| {
            let limit = Version::new(bound.major, bound.minor.unwrap_or(version.minor));
            (bound.relation)(version.cmp(&limit))
        };
        // A tool that gives no version is not an old one.
        version != Version::default() && self.bounds.iter().all(is_within)
    }
}

impl FromStr for VersionRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        use std::cmp::Ordering;
        let mut bounds = Vec::new();
        for part in text.split(',') {
            let bound = re!(r"^(<=|>=|!=|==|[<>=]?) *([0-9]{1,9})(?:\.([0-9]{1,9})|\.\*)?$");
            let Some(found) = bound.captures(part.trim()) else {
                return Err(r#"versions are written as "16.3", "<17" or ">=16.2, <17""#.into());
            };
            let number = |group| found.get(group)?.as_str().parse().ok();
            bounds.push(VersionBound {
                relation: match &found[1] {
                    "<" => Ordering::is_lt,
                    "<=" => Ordering::is_le,
                    ">" => Ordering::is_gt,
                    ">=" => Ordering::is_ge,
                    "!=" => Ordering::is_ne,
                    _ => Ordering::is_eq,
                },
                major: number(2).unwrap_or_default(),
                minor: number(3),
            });
        }
        Ok(Self {
            text: text.into(),
            bounds,
        })
    }
}

impl Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
