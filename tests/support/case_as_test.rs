//! Runs one case as a Rust test, and turns insta's variables into flags. The binary obeys none of
//! them itself.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Unsupported(String),
    /// With what the binary printed.
    Failed(String),
}

/// What becomes of a snapshot that differs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Update {
    InPlace,
    Pending,
    Nothing,
}

pub struct InstaWishes {
    update: Update,
    /// `cargo insta test` reviews only after tests that pass.
    passes_if_pending: bool,
}

impl InstaWishes {
    /// `variable` reads the environment.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let is_ci = variable("CI").is_some_and(|value| !["", "0", "false"].contains(&&*value));
        let update = match variable("INSTA_UPDATE").unwrap_or_default().as_str() {
            "always" | "1" | "force" => Update::InPlace,
            "no" => Update::Nothing,
            "" | "auto" if is_ci => Update::Nothing,
            "" | "auto" | "new" | "unseen" => Update::Pending,
            other => return Err(format!("INSTA_UPDATE={other} is none of insta's modes")),
        };
        Ok(Self {
            update,
            passes_if_pending: variable("INSTA_FORCE_PASS").as_deref() == Some("1"),
        })
    }
}

/// `binary` has the command line of `rocgdb-tests`, and writes to `out`.
pub fn run(
    mut binary: Command,
    case: &str,
    suite: &Path,
    out: &Path,
    wishes: &InstaWishes,
) -> std::io::Result<Outcome> {
    binary.arg("--suite").arg(suite).args(["--tests", case]);
    if wishes.update == Update::InPlace {
        binary.arg("--update");
    }
    let output = binary.output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(Outcome::Passed);
    }
    let Ok(results) = std::fs::read(out.join("results.json")) else {
        return Ok(Outcome::Failed(printed));
    };
    let results: Value = serde_json::from_slice(&results)?;
    let result = &results["cases"][0];
    let attempt = &result["attempts"][0];
    let checks = attempt["checks"].as_array().map_or(&[][..], Vec::as_slice);
    if result["status"] == "unsupported" {
        let reason = checks.iter().find_map(|check| check["remark"].as_str());
        return Ok(Outcome::Unsupported(reason.unwrap_or_default().into()));
    }

    // A snapshot that our rules hold back is no `.snap.new`, so its test stays red.
    let mut reviewable = 0;
    for file in attempt["snapshots"]
        .as_object()
        .into_iter()
        .flat_map(|states| states.keys())
    {
        let pending = suite.join(format!("snapshots/{file}.new"));
        match wishes.update {
            _ if !pending.exists() => {}
            Update::Nothing => std::fs::remove_file(&pending)?,
            _ => reviewable += 1,
        }
    }
    let failures: Vec<&Value> = checks.iter().filter(|check| is_failure(check)).collect();
    // Variants share a snapshot, whose file each failure names.
    let failed_files: BTreeSet<_> = failures
        .iter()
        .map(|check| check["failure"]["expected"].as_str())
        .collect();
    let only_awaits_review = output.status.code() == Some(1)
        && failures.iter().all(|check| check["cause"] == "snapshot")
        && (1..=reviewable).contains(&failed_files.len());
    if wishes.passes_if_pending && only_awaits_review {
        return Ok(Outcome::Passed);
    }
    Ok(Outcome::Failed(printed))
}

fn is_failure(check: &Value) -> bool {
    matches!(
        check["verdict"].as_str(),
        Some("FAIL" | "XPASS" | "KPASS" | "UNRESOLVED")
    )
}
