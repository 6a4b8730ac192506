//! The name of a test, and its spellings in filters, folders and reports.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

use crate::results::toolchain::Toolchain;

/// Where ROCgdb keeps the tests that the cases are ports of.
pub(crate) const GPU_FOLDER: &str = "gdb.rocm";

/// A case is `lane-info`. A file of DejaGnu's is its path in the testsuite and its toolchain,
/// `gdb.base/break.exp@gnu`, so a port and its original have different ids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct TestId(#[serde(deserialize_with = "path_inside")] String);

/// Reads a name that will be joined to an output folder. It may come from another machine.
pub(super) fn path_inside<'de, D: Deserializer<'de>, T: From<String>>(
    input: D,
) -> Result<T, D::Error> {
    let name = String::deserialize(input)?;
    if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        let why = format!("the name {name:?} leads outside the output folder");
        return Err(serde::de::Error::custom(why));
    }
    Ok(name.into())
}

impl TestId {
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn of_script(script: &str, toolchain: Toolchain) -> Self {
        Self(format!("{script}@{}", toolchain.name()))
    }

    /// `None` for a case.
    pub fn toolchain(&self) -> Option<Toolchain> {
        let (_, name) = self.0.rsplit_once(".exp@")?;
        Toolchain::ALL
            .into_iter()
            .find(|toolchain| toolchain.name() == name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_case(&self) -> bool {
        !self.0.contains('/') && !self.0.ends_with(".exp")
    }

    /// What DejaGnu's files and ignore lists call it: `gdb.rocm/lane-info.exp`.
    pub fn script(&self) -> String {
        match self.0.rsplit_once(".exp@") {
            Some((stem, _)) => format!("{stem}.exp"),
            None if self.is_case() => format!("{GPU_FOLDER}/{}.exp", self.0),
            None => self.0.clone(),
        }
    }

    /// The `.exp` file that the test is or ports, with its toolchain if it has one.
    pub fn long_name(&self) -> String {
        match self.is_case() {
            true => self.script(),
            false => self.0.clone(),
        }
    }

    /// The script that `entry` of a list means, where a bare name is a case's.
    pub fn script_named(entry: &str) -> String {
        let stem = entry.trim().trim_end_matches(".exp");
        match stem.contains('/') {
            true => format!("{stem}.exp"),
            false => Self::new(stem).script(),
        }
    }

    /// JUnit's class: `gdb.rocm.lane-info`.
    pub fn class_name(&self) -> String {
        match self.is_case() {
            true => format!("{GPU_FOLDER}.{}", self.0),
            false => self.stem().replace('/', "."),
        }
    }

    /// Its working folder, relative to the output folder.
    pub fn folder(&self) -> PathBuf {
        Path::new("outputs").join(self.stem())
    }

    /// `gdb.base/break.gnu`.
    fn stem(&self) -> String {
        self.0.replace(".exp@", ".")
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_name_cannot_lead_outside() {
        let read = |name: &str| serde_json::from_value::<TestId>(name.into());
        assert!(read("gdb.base/a..b.exp@gnu").is_ok());
        for name in ["..", "../../a.exp@gnu", "/tmp/a", "gdb.base/../../a"] {
            assert!(read(name).is_err(), "{name}");
        }
    }

    #[test]
    fn a_port_and_its_original_share_only_their_script() {
        let port = TestId::new("simple");
        let original = TestId::of_script("gdb.rocm/simple.exp", Toolchain::Gnu);
        assert_eq!(port.script(), original.script());
        assert_eq!(port.folder(), Path::new("outputs/simple"));
        assert_eq!(original.folder(), Path::new("outputs/gdb.rocm/simple.gnu"));
        assert_eq!(TestId::script_named(" simple.exp"), port.script());
    }
}
