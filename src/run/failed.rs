//! `--failed`: runs again what was red, and keeps the other results.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::config::{FlagRole, GivenFlag, RunConfig};
use super::originals::NO_TESTSUITE;
use super::{Job, OutFolder};
use crate::machine::target::{Target, TargetInfo};
use crate::results::format::{CaseResult, RunResults, Status};
use crate::results::setup::RunSetup;
use crate::results::test_id::TestId;
use crate::snapshot;
use crate::sys::command_error::{CommandError, CommandResult, refuse};
use crate::sys::text::{count, one_line, quote};

/// These change the checkout, so each run must ask for them itself.
const NEVER_TAKEN_OVER: [&str; 2] = ["--update", "--overwrite-hardware"];

/// What a later `--failed` must know of this run.
pub(super) fn setup_of(config: &RunConfig, target: &Target, out: &OutFolder) -> RunSetup {
    let mut setup = RunSetup {
        debugger: target.debugger.program.to_string_lossy().into(),
        flags: vec![format!("--target={}", target.name())],
        binding_flags: BTreeSet::new(),
        place: place_of(out),
    };
    for flag in &config.flags {
        let is_about_results = !matches!(
            flag.role,
            FlagRole::Selection | FlagRole::Manner | FlagRole::Target
        );
        if is_about_results && !NEVER_TAKEN_OVER.contains(&&*flag.name) {
            setup.flags.extend(flag.words());
        }
        if matches!(flag.role, FlagRole::Verdict | FlagRole::Machine) && !flag.is_local {
            setup.binding_flags.extend(flag.words());
        }
    }
    setup
}

/// A copy of the folder has another place, wherever it lies.
fn place_of(out: &OutFolder) -> String {
    let folder = out.path.metadata().ok();
    let folder = folder.map(|folder| (folder.ino(), folder.created().ok()));
    let host = rustix::system::uname();
    let place = (host.nodename(), folder, std::env::current_dir().ok());
    blake3::hash(format!("{place:?}").as_bytes()).to_hex()[..16].into()
}

/// The earlier run's flags, less those that were typed again. Flags name programs to run, so none
/// is taken from a folder that was made elsewhere.
pub(crate) fn flags_to_take_over(out: &OutFolder, given: &[GivenFlag]) -> Vec<String> {
    let earlier = out.previous_results().ok();
    let setup = earlier
        .filter(|run| run.target.replay_of.is_none())
        .and_then(|run| run.setup);
    let Some(mut setup) = setup.filter(|setup| setup.place == place_of(out)) else {
        return Vec::new();
    };
    for typed in given.iter().filter(|flag| flag.was_typed) {
        setup
            .flags
            .retain(|word| word.split('=').next() != Some(&typed.name));
    }
    setup.flags
}

/// Refuses a run whose passes would say nothing about the failures of `earlier`.
pub(super) fn check_same_setup(
    config: &RunConfig,
    earlier: &RunResults,
    target: &Target,
    out: &OutFolder,
) -> CommandResult {
    let names_debugger = config
        .flags
        .iter()
        .any(|flag| flag.name == "--gdb" && flag.was_typed);
    let now = (&TargetInfo::of(target), &setup_of(config, target, out));
    match difference(
        (&earlier.target, earlier.setup.as_ref()),
        now,
        names_debugger,
    ) {
        None => Ok(()),
        Some(difference) => refuse(format!(
            "--failed would clear failures with the passes of another set-up: the run in {} {}\n\
             Set this run up as that one was, or name the tests with --tests and pass another --out.",
            out.named.display(),
            one_line(&difference)
        )),
    }
}

/// The debugger may have been rebuilt, and `--gdb` may say where the new build is.
fn difference(
    (target, setup): (&TargetInfo, Option<&RunSetup>),
    (new_target, new_setup): (&TargetInfo, &RunSetup),
    names_debugger: bool,
) -> Option<String> {
    let mut comparable = new_target.clone();
    comparable.replay_of.clone_from(&target.replay_of);
    // Where the debugger's path was not stored, its version alone tells it from another.
    if names_debugger || setup.is_some() {
        comparable.debugger.clone_from(&target.debugger);
    }
    if comparable != *target {
        return Some(format!("was on {target}, and this one is on {new_target}"));
    }
    let setup = setup?;
    if setup.debugger != new_setup.debugger && !names_debugger {
        return Some(format!(
            "tested {}, and this one would test {}; if that is its new build, name it with --gdb",
            setup.debugger, new_setup.debugger
        ));
    }
    if let Some(flag) = setup
        .binding_flags
        .difference(&new_setup.binding_flags)
        .next()
    {
        return Some(format!("had {}", quote(flag)));
    }
    // A switch, such as --sanity-check, can only make a run stricter.
    let mut added = new_setup.binding_flags.difference(&setup.binding_flags);
    let flag = added.find(|flag| flag.contains('='))?;
    Some(format!("did not have {}", quote(flag)))
}

/// Narrows `jobs` to those that failed or did not run last time, and returns that run.
pub(super) fn keep_failed(
    config: &RunConfig,
    jobs: &mut Vec<Job>,
    out: &OutFolder,
) -> CommandResult<RunResults> {
    let earlier = out.previous_results().map_err(|error| {
        CommandError::Refused(format!("--failed needs an earlier run: {error}"))
    })?;
    check_same_kind(config, &earlier, out)?;
    OutFolder::refuse_links(&out.path, &earlier)?;
    let is_due = |case: &&CaseResult| match config.keeps_failures {
        true => case.status == Status::NotRun,
        false => case.is_red(),
    };
    let failed = earlier.cases.iter().filter(is_due);
    let failed: BTreeSet<_> = failed.map(|case| &case.id).collect();
    // An adopted port that is not run again cannot call up its original.
    let kept_ports = jobs.iter().filter(|job| !failed.contains(&job.id));
    let reserves: Vec<Job> = kept_ports.flat_map(Job::reserves).cloned().collect();
    jobs.extend(reserves);
    let files = files_of(config, &earlier)?;
    jobs.retain(|job| files.iter().all(|file| file.id != job.id));
    jobs.extend(files);
    jobs.retain(|job| failed.contains(&job.id));
    if jobs.is_empty() {
        return refuse("no such case failed last time");
    }
    Ok(earlier)
}

/// Adds the results that `--failed` did not make again, so that the reports stay whole.
pub(super) fn keep_earlier_results(results: &mut RunResults, earlier: RunResults) {
    // A skip does not show that a failure is gone.
    let failed: BTreeSet<_> = earlier
        .with_status(Status::Failed)
        .map(|case| &case.id)
        .collect();
    results
        .cases
        .retain(|case| case.status != Status::Unsupported || !failed.contains(&case.id));
    let rerun: BTreeSet<_> = results.cases.iter().map(|case| case.id.clone()).collect();
    let mut kept = earlier.cases;
    kept.retain(|case| !rerun.contains(&case.id));
    if !kept.is_empty() && earlier.target != results.target {
        let cases = count(kept.len(), "case");
        results.warnings.push(format!(
            "{cases} that did not fail ran on {}",
            earlier.target
        ));
    }
    if let Some((now, mut before)) = results.baselines.as_mut().zip(earlier.baselines) {
        let was_rerun = |file: &Path| rerun.contains(&TestId::new(snapshot::case_of(file)));
        now.retain(|file, _| was_rerun(file));
        before.retain(|file, _| !was_rerun(file));
        now.extend(before);
    }
    for case in kept {
        results.cases.push(CaseResult {
            is_from_earlier_run: true,
            ..case
        });
    }
    results.cases.sort_by(|a, b| a.id.cmp(&b.id));
    results.shard = earlier.shard;
}

/// What a bare `--failed` chooses among, besides the cases: the files that `earlier` has results of.
fn files_of(config: &RunConfig, earlier: &RunResults) -> CommandResult<Vec<Job>> {
    if !config.request.is_bare() || earlier.cases.iter().all(|case| case.id.is_case()) {
        return Ok(Vec::new());
    }
    let Some(testsuite) = config.testsuite.open(&config.setup)? else {
        return refuse(NO_TESTSUITE);
    };
    let mut jobs = Vec::new();
    for CaseResult { id, .. } in earlier.cases.iter().filter(|case| case.is_red()) {
        let Some(toolchain) = id.toolchain() else {
            continue;
        };
        let script = id.script();
        if !testsuite.scripts.contains(&script) {
            let root = testsuite.root.display();
            return refuse(format!(
                "{} failed last time, and {root} lacks it",
                one_line(&script)
            ));
        }
        jobs.push(config.testsuite.job(&testsuite, &script, toolchain));
    }
    Ok(jobs)
}

/// A report is live or replayed as a whole, so `--failed` must not mix the two.
fn check_same_kind(config: &RunConfig, earlier: &RunResults, out: &OutFolder) -> CommandResult {
    let (then, now) = match (&earlier.target.replay_of, &config.replay) {
        (Some(_), None) => ("a replay", "a live run"),
        (None, Some(_)) => ("a live run", "a replay"),
        _ => return Ok(()),
    };
    refuse(format!(
        "{} holds {then}, which --failed cannot join with {now}; name the cases with --tests",
        out.named.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(name: &str, debugger: &str) -> TargetInfo {
        let info = serde_json::json!({
            "name": name, "debugger": debugger, "architecture": "gfx942", "wave_size": 64
        });
        serde_json::from_value(info).unwrap()
    }

    fn setup(debugger: &str, flags: &[&str]) -> RunSetup {
        RunSetup {
            debugger: debugger.into(),
            flags: Vec::new(),
            binding_flags: flags.iter().map(|flag| flag.to_string()).collect(),
            place: String::new(),
        }
    }

    #[test]
    fn only_the_debuggers_build_may_differ() {
        const O3: &str = "--optimization=-O3";
        let earlier = (&target("rocm", "17.1"), Some(&setup("/a/gdb", &[O3])));
        for (name, debugger, flags, names_debugger, is_same) in [
            ("rocm", "/a/gdb", &[O3][..], false, true),
            ("rocm", "/a/gdb", &[O3, "--sanity-check"], false, true),
            ("rocm", "/b/gdb", &[O3], true, true),
            ("rocm", "/b/gdb", &[O3], false, false),
            ("sim", "/a/gdb", &[O3], true, false),
            ("rocm", "/a/gdb", &[], false, false),
            ("rocm", "/a/gdb", &[O3, "--runtestflags=X=1"], false, false),
        ] {
            let now = (&target(name, "17.2"), &setup(debugger, flags));
            let found = difference(earlier, now, names_debugger);
            assert_eq!(found.is_none(), is_same, "{now:?}: {found:?}");
        }
    }

    #[test]
    fn without_a_stored_setup_the_debuggers_version_counts() {
        let earlier = (&target("rocm", "17.1"), None);
        let setup = setup("/a/gdb", &[]);
        assert!(difference(earlier, (&target("rocm", "17.1"), &setup), false).is_none());
        assert!(difference(earlier, (&target("rocm", "17.2"), &setup), false).is_some());
        assert!(difference(earlier, (&target("rocm", "17.2"), &setup), true).is_none());
    }
}
