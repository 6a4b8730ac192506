//! `list`.

use std::collections::BTreeSet;

use crate::case::Case;
use crate::dejagnu::Testsuite;
use crate::results::test_id::GPU_FOLDER;
use crate::results::toolchain::Toolchain;
use crate::run::Job;
use crate::run::catalog::Catalog;
use crate::run::originals::TestsuiteConfig;
use crate::snapshot::{self, Baselines, SnapshotFile};
use crate::suite::Suite;
use crate::suite::pattern::filter_by_case;
use crate::sys::command_error::CommandResult;
use crate::sys::console::{complain, say};
use crate::sys::text::{count, one_line};

pub(super) fn cases(cases: &[Case]) {
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    for case in cases {
        say!(
            "{}",
            format!("{:<width$}  {}", case.name, case.summary).trim_end()
        );
    }
}

/// The `.exp` files among `jobs`.
pub(super) fn files(jobs: &[Job]) {
    let files = jobs.iter().filter(|job| !job.id.is_case());
    for script in files.map(|job| job.id.script()).collect::<BTreeSet<_>>() {
        say!("{}", one_line(&script));
    }
}

pub(super) fn originals(catalog: &Catalog, testsuite: &Testsuite, config: &TestsuiteConfig) {
    let ports = catalog.ported_scripts();
    let (on_gpu, on_host): (Vec<&String>, Vec<&String>) = testsuite
        .scripts
        .iter()
        .partition(|script| script.starts_with(&format!("{GPU_FOLDER}/")));
    let (ported, unported): (Vec<&String>, Vec<&String>) = on_gpu
        .into_iter()
        .partition(|script| ports.contains(*script));
    let (adopted, ported): (Vec<&String>, Vec<&String>) = ported.into_iter().partition(|script| {
        let port = script
            .trim_start_matches(&format!("{GPU_FOLDER}/"))
            .trim_end_matches(".exp");
        config.is_adopted(port, &config.job(testsuite, script, Toolchain::Gnu))
    });
    say!("\nIn {}:", one_line(&testsuite.root.to_string_lossy()));
    for (scripts, state) in [
        (adopted, "adopted"),
        (ported, "ported"),
        (unported, "not ported"),
    ] {
        for script in scripts {
            say!("{:<10}  {}", state, one_line(script));
        }
    }
    say!("and {} in other folders", count(on_host.len(), "file"));
}

pub(super) fn snapshots(suite: &Suite, filters: &[String]) -> CommandResult {
    let files = filter_by_case(
        snapshot::baselines(suite),
        |file| snapshot::case_of(file),
        filters,
        "snapshot",
    )?;
    let width = files
        .iter()
        .map(|file| file.as_os_str().len())
        .max()
        .unwrap_or(0);
    for file in files {
        if let Some(found) = SnapshotFile::read(&suite.snapshots.join(&file))? {
            say!(
                "{}",
                one_line(&format!("{:<width$}  {}", file.display(), found.origin))
            );
        }
    }
    for warning in Baselines::read(suite).needless_overlays() {
        complain!("warning: {warning}");
    }
    Ok(())
}
