//! The name of a baseline, which says where it applies.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::origin::Origin;
use crate::machine::facts::Version;
use crate::sys::error::{Error, Result};
use crate::sys::text::{one_line, re};

/// `CASE/NAME[@waveN][@DIALECT][@ARCHITECTURE][@gdbMAJOR.MINOR].snap`. A key with an architecture
/// or a version is an overlay. No key can name a file outside its case's folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SnapshotKey {
    pub case: String,
    name: String,
    pub wave_size: Option<u32>,
    pub dialect: Option<String>,
    pub architecture: Option<String>,
    /// The first version of the debugger to which it applies.
    pub since: Option<Version>,
}

impl SnapshotKey {
    /// The base of the snapshot that `case` calls `name`.
    pub fn new(
        case: &str,
        name: &str,
        wave_size: Option<u32>,
        dialect: Option<&str>,
    ) -> Result<Self> {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        if words.is_empty() {
            return Err(Error::Setup(format!(
                "the snapshot name {name:?} needs a letter or a digit"
            )));
        }
        Ok(Self {
            case: case.into(),
            name: words.join("-").to_lowercase(),
            wave_size,
            dialect: dialect.map(Into::into),
            architecture: None,
            since: None,
        })
    }

    /// Relative to a snapshot folder.
    pub fn path(&self) -> PathBuf {
        self.to_string().into()
    }

    pub fn of_path(path: &Path) -> Result<Self> {
        path.to_string_lossy().parse()
    }

    pub fn base(&self) -> Self {
        Self {
            architecture: None,
            since: None,
            ..self.clone()
        }
    }

    pub fn is_overlay(&self) -> bool {
        self.architecture.is_some() || self.since.is_some()
    }

    pub fn for_architecture(&self, architecture: &str) -> Result<Self> {
        let key = Self {
            architecture: Some(architecture.into()),
            ..self.clone()
        };
        match key.to_string().parse::<Self>() {
            Ok(parsed) if parsed == key => Ok(key),
            _ => Err(Error::Setup(format!(
                "the architecture {architecture:?} cannot be part of a snapshot's name"
            ))),
        }
    }

    pub fn applies_to(&self, architecture: &str, version: Version) -> bool {
        let has_architecture = self
            .architecture
            .as_ref()
            .is_none_or(|own| own == architecture);
        has_architecture && self.since.is_none_or(|since| since <= version)
    }

    /// Those of `stock` that could stand for this snapshot there, the most specific first.
    pub fn candidates<'a>(
        &self,
        stock: impl IntoIterator<Item = &'a Self>,
        architecture: &str,
        version: Version,
    ) -> Vec<&'a Self> {
        let base = self.base();
        let mut found: Vec<&Self> = stock.into_iter().collect();
        found.retain(|key| key.base() == base && key.applies_to(architecture, version));
        found.sort_by_key(|key| std::cmp::Reverse((key.architecture.is_some(), key.since)));
        found
    }

    /// The baseline that a run like `origin` is compared with; the base, if there is none.
    pub fn in_effect<'a>(
        &self,
        stock: impl IntoIterator<Item = &'a Self>,
        origin: &Origin,
    ) -> Self {
        match self
            .candidates(stock, &origin.architecture, origin.version())
            .first()
        {
            Some(&key) => key.clone(),
            None => self.base(),
        }
    }
}

impl fmt::Display for SnapshotKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.case, self.name)?;
        if let Some(size) = self.wave_size {
            write!(f, "@wave{size}")?;
        }
        for suffix in [&self.dialect, &self.architecture].into_iter().flatten() {
            write!(f, "@{suffix}")?;
        }
        if let Some(version) = self.since {
            write!(f, "@gdb{version}")?;
        }
        f.write_str(".snap")
    }
}

impl FromStr for SnapshotKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // An architecture has a digit, and a dialect has none.
        let pattern = re!(concat!(
            r"^(?<case>(?:\w|-)+)/(?<name>[a-z0-9-]+)(?:@wave(?<size>\d{1,4}))?(?:@(?<dialect>[a-z]+))?",
            r"(?:@(?<architecture>[a-z][a-z_]*\d[a-z0-9_-]*))?(?:@gdb(?<major>\d{1,4})\.(?<minor>\d{1,4}))?\.snap$"
        ));
        let key = pattern.captures(text).map(|found| {
            let word = |name| found.name(name).map(|part| part.as_str().to_owned());
            let number = |name| word(name)?.parse().ok();
            Self {
                case: found["case"].into(),
                name: found["name"].into(),
                wave_size: number("size"),
                dialect: word("dialect"),
                architecture: word("architecture"),
                since: number("major")
                    .zip(number("minor"))
                    .map(|(major, minor)| Version::new(major, minor)),
            }
        });
        let is_misplaced = |word: &String| re!(r"^(?:wave|gdb)\d").is_match(word);
        match key {
            Some(key) if key.to_string() == text && !key.architecture.iter().any(is_misplaced) => {
                Ok(key)
            }
            _ => Err(Error::Setup(format!(
                "{} is not named CASE/NAME[@waveN][@cuda|@upstream][@ARCHITECTURE][@gdbMAJOR.MINOR].snap",
                one_line(text)
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_prints_as_it_was_read() {
        let names = [
            "a_b/c-1.snap",
            "a/b@wave32@cuda.snap",
            "a/b@gfx90a.snap",
            "a/b@x86-64@gdb13.1.snap",
            "a/b@wave32@cuda@sm_90@gdb13.0.snap",
        ];
        for name in names {
            assert_eq!(name.parse::<SnapshotKey>().unwrap().to_string(), name);
        }
    }

    #[test]
    fn other_names_are_refused() {
        let names = [
            "../b.snap",
            "/a/b.snap",
            "a/b/c.snap",
            "b.snap",
            "a/b@gdb17.snap",
            "a/b@gdb17.01.snap",
            "a/b@cuda@wave32.snap",
            "a/b.snap\n",
        ];
        for name in names {
            assert!(name.parse::<SnapshotKey>().is_err(), "{name}");
        }
        let key: SnapshotKey = "a/b.snap".parse().unwrap();
        for architecture in ["../gfx90a", "cuda", "", "gfx9@gdb1.0"] {
            assert!(
                key.for_architecture(architecture).is_err(),
                "{architecture}"
            );
        }
    }

    #[test]
    fn the_most_specific_baseline_comes_first() {
        let suffixes = [
            "",
            "@gdb9.2",
            "@gdb17.1",
            "@gdb18.0",
            "@gfx942",
            "@gfx942@gdb17.0",
            "@gfx90a",
            "@cuda",
        ];
        let stock =
            suffixes.map(|suffix| format!("a/b{suffix}.snap").parse::<SnapshotKey>().unwrap());
        let found = stock[0].candidates(&stock, "gfx942", Version::new(17, 1));
        assert_eq!(found, [5, 4, 2, 1, 0].map(|index| &stock[index]));
    }
}
