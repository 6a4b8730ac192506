//! `ports.toml`: the ports that have passed beside their originals, and so may run without them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::results::format::{CaseResult, RunResults, Status};
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::console::say;
use crate::sys::error::{Error, Result};
use crate::sys::text::{count, one_line};
use crate::sys::{edit, files};

const FILE: &str = "ports.toml";
const FORMAT: u32 = 1;
const HEADING: &str = "# The ports that run in place of their originals, by target. `rocgdb-tests adopt` writes this file.\n";

/// By the port's name.
pub(crate) type AdoptedPorts = BTreeMap<String, AdoptedPort>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AdoptedPort {
    /// The hash of the original's files.
    pub original: String,
    /// How many of its checks were skipped or known to fail. With more, the original runs too.
    #[serde(default)]
    pub excused_checks: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PortsFile {
    format: u32,
    /// A port that agrees with its original on `sim` has shown nothing about ROCgdb.
    #[serde(flatten)]
    pub by_target: BTreeMap<String, AdoptedPorts>,
}

impl PortsFile {
    /// The checkout's, if there is a checkout. Otherwise `built_in` is its text.
    pub fn read(checkout: Option<&Path>, built_in: &str) -> Result<Self> {
        let path = checkout.unwrap_or(Path::new("")).join(FILE);
        let text = match checkout {
            Some(_) if path.exists() => files::read_text(&path)?,
            Some(_) => String::new(),
            None => built_in.into(),
        };
        if text.trim().is_empty() {
            return Ok(Self {
                format: FORMAT,
                by_target: BTreeMap::new(),
            });
        }
        let bad = |why: String| Error::BadFile(format!("{}: {why}", path.display()));
        match toml::from_str::<Self>(&text).map_err(|error| bad(error.to_string()))? {
            file if file.format == FORMAT => Ok(file),
            Self { format, .. } => Err(bad(format!(
                "it has format {format}, and this release reads up to {FORMAT}"
            ))),
        }
    }
}

pub(super) fn excused_checks(port: &CaseResult) -> usize {
    let checks = port.checks().iter();
    checks.filter(|check| check.verdict.is_excused()).count()
}

/// `port` as it is adopted, or why it is not. `originals` has one for each toolchain.
fn judge(port: &CaseResult, originals: &[&CaseResult]) -> Result<AdoptedPort, String> {
    for (form, result) in originals
        .iter()
        .map(|it| ("original", *it))
        .chain([("port", port)])
    {
        if result.status != Status::Passed {
            return Err(format!("the {form} is {}", result.status));
        }
    }
    if port.is_cut_short() {
        return Err("a known failure cut the port short".into());
    }
    let hash = originals
        .first()
        .and_then(|first| first.hash_of_files.clone());
    match hash.filter(|hash| {
        originals
            .iter()
            .all(|it| it.hash_of_files.as_ref() == Some(hash))
    }) {
        Some(original) => Ok(AdoptedPort {
            original,
            excused_checks: excused_checks(port),
        }),
        None => Err("the run does not say which files the original had".into()),
    }
}

/// Adds the ports that passed beside their originals in the output folder `from`.
pub(crate) fn adopt(from: &Path, checkout: &Path) -> CommandResult {
    let results = RunResults::read(from)?;
    if results.target.replay_of.is_some() {
        return refuse(format!(
            "{} holds a replay, in which no original ran",
            from.display()
        ));
    }
    let mut file = PortsFile::read(Some(checkout), "")?;
    let adopted = file
        .by_target
        .entry(results.target.name.clone())
        .or_default();
    let (ports, files): (Vec<_>, Vec<_>) = results.cases.iter().partition(|case| case.id.is_case());
    let mut passed = 0;
    let mut has_dropped = false;
    for port in ports {
        let mut originals = files.clone();
        originals.retain(|file| file.id.script() == port.id.script());
        if originals.is_empty() {
            continue;
        }
        let name = one_line(port.id.as_str());
        match judge(port, &originals) {
            Ok(entry) => {
                say!("adopted      {name}");
                adopted.insert(port.id.to_string(), entry);
                passed += 1;
            }
            Err(why) => {
                say!("not adopted  {name}: {why}");
                // The port has missed a failure that its original finds.
                let has_failed =
                    |it: &&CaseResult| matches!(it.status, Status::Failed | Status::Ignored);
                if port.status == Status::Passed && originals.iter().any(has_failed) {
                    has_dropped |= adopted.remove(port.id.as_str()).is_some();
                }
            }
        }
    }
    if passed == 0 && !has_dropped {
        let from = from.display();
        return refuse(format!(
            "no port passed beside its original in {from}; run them with --tests gdb.rocm"
        ));
    }
    let path = checkout.join(FILE);
    let text = toml::to_string(&file).map_err(Error::other)?;
    edit::save(&path, &format!("{HEADING}{text}"))?;
    let target = one_line(&results.target.name);
    say!(
        "Wrote {} for {target} to {}",
        count(passed, "port"),
        path.display()
    );
    Ok(())
}
