//! Which host, compiler and suite make a run's results.

use std::path::Path;
use std::process::Command;

use super::config::RunConfig;
use crate::job::Settings;
use crate::machine::facts::Facts;
use crate::results::format::Provenance;
use crate::sys::limits::Limits;
use crate::targets::tools;

/// The scheduler fills in each job's own device.
pub(super) fn of_run(config: &RunConfig, settings: &Settings) -> Provenance {
    let facts = Facts::of(&settings.target, &settings.target.pool.typical());
    let suite = match &settings.suite.checkout {
        Some(checkout) => commit_of(checkout, &settings.limits),
        None => config
            .catalog
            .built_in
            .commit
            .map(|commit| format!("{commit}, built in")),
    };
    Provenance {
        host: rustix::system::uname().nodename().to_string_lossy().into(),
        device: facts.device,
        compiler: facts.compiler,
        suite: suite.unwrap_or_else(|| "of no known commit".into()),
    }
}

fn commit_of(checkout: &Path, limits: &Limits) -> Option<String> {
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command
            .arg("--no-optional-locks")
            .arg("-C")
            .arg(checkout)
            .args(arguments);
        tools::output_of(&mut command, limits).ok()
    };
    // A folder that merely lies inside some repository has no commit of its own.
    git(&["ls-files", "--error-unmatch", "programs"])?;
    let head = git(&["rev-parse", "--short", "HEAD"])?;
    let changes = git(&["status", "--porcelain", "--", "."])?;
    let note = if changes.is_empty() {
        ""
    } else {
        " with changes"
    };
    Some(format!("{}{note}", head.trim()))
}
