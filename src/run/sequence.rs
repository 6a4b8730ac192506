//! A run from beginning to end: selects the jobs, has them run, and writes the reports.

use std::io::IsTerminal;
use std::path::Path;

use super::Job;
use super::config::{ExtraReports, RunConfig, WorkerCount};
use super::health::SanityCheck;
use super::plan::RunPlan;
use super::selection::SelectedJobs;
use super::{OutFolder, scheduler};
use super::{
    expectations, failed, originals, provenance, replaying, rerun, shard, snapshot_warnings,
};
use crate::compile::program::Program;
use crate::dejagnu::{self, ignore_list};
use crate::job::Settings;
use crate::machine::target::TargetInfo;
use crate::replay::Recording;
use crate::report::{self, Console, ConsoleStyle};
use crate::results::format::{CaseResult, Culprit, RunResults, Status, StopCause};
use crate::snapshot::{self, Baselines, UpdateMode};
use crate::sys::command_error::{CommandError, CommandResult, fail_if, refuse};
use crate::sys::console::{complain, say};
use crate::sys::error::Result;
use crate::sys::text::{count, printable};
use crate::sys::{files, system};
use crate::targets;

/// Claims the output folder, unless what it holds must stay as it is.
pub(crate) fn claim_output(
    out: &Path,
    replay: Option<&Path>,
    only_failed: bool,
) -> CommandResult<OutFolder> {
    // With nothing to run again, the last run's reports are still the whole truth.
    if only_failed
        && RunResults::read(out).is_ok_and(|last| !last.cases.iter().any(CaseResult::is_red))
    {
        return refuse("no case failed last time");
    }
    replaying::check_folders(replay, out)?;
    Ok(OutFolder::claim(out)?)
}

pub(crate) fn run(config: &RunConfig, out: &OutFolder) -> CommandResult {
    run_and_report(config, out).inspect_err(|error| {
        // The run may have been asked for a case that is newer than the binary.
        if !error.is_reported()
            && let Some(why) = config.catalog.why_stale(&config.suite)
            && why != error.to_string()
        {
            complain!("warning: {}", printable(&why));
        }
    })
}

fn run_and_report(config: &RunConfig, out: &OutFolder) -> CommandResult {
    let SelectedJobs {
        jobs: mut selection,
        mut warnings,
    } = config
        .request
        .select(config.catalog, &config.testsuite, &config.setup)?;
    let recording = config.replay.as_ref().map(replaying::open).transpose()?;
    if let Some(recording) = &recording {
        warnings.extend(replaying::keep_recorded(config, recording, &mut selection)?);
    }
    let mut jobs = shard::own_part(&selection, config.shard, config.baseline.as_ref())?;
    let mut earlier = match config.only_failed {
        true => Some(failed::keep_failed(config, &mut jobs, out)?),
        false => None,
    };
    // All shards of a run, and its `--failed`, must have the same target.
    let is_for_host = match &earlier {
        Some(run) => run.target.architecture.is_empty() && originals::are_host_files(&jobs),
        None => originals::are_host_files(&selection),
    };
    let mut settings = checked_settings(config, recording.as_ref(), is_for_host)?;
    if let Some(earlier) = &earlier {
        failed::check_same_setup(config, earlier, &settings.target, out)?;
    }
    let reserves = selection.iter().flat_map(Job::reserves);
    let ids = selection.iter().chain(&jobs).chain(reserves);
    let ids: Vec<_> = ids.map(|job| &job.id).collect();
    settings.expectations = expectations::read(config, &ids)?;
    if let Some(baseline) = &config.baseline {
        baseline.check_target(settings.target.name())?;
    }
    out.check_room()?;

    originals::check_tools(&jobs, &settings.target, &out.path)?;
    warnings.extend(doubts_about(config, &settings)?);
    let allowed_workers = workers(config, &settings, &mut warnings);
    let workers = allowed_workers.min(jobs.len() * config.repeats.count as usize);
    let sanity = sanity(config, &settings, &mut warnings)?;
    if let Some(shard) = earlier.as_mut().and_then(|earlier| earlier.shard.as_mut()) {
        shard::note_rerun(shard, config, &jobs, &settings)?;
    }
    let shard = shard::describe(config, &selection, &settings)?;
    let target = TargetInfo::of(&settings.target);
    say!(
        "Target {target}: {}, {}",
        count(jobs.len(), "case"),
        count(workers, "job")
    );
    for note in &settings.target.notes {
        say!("note: {}", printable(note));
    }
    let style = ConsoleStyle {
        is_quiet: config.is_quiet,
        shows_progress: !config.setup.aids.needs_the_user(),
    };
    let mut console = Console::new(jobs.len(), style);
    let has_testsuite =
        recording.is_none() && matches!(config.testsuite.open(&config.setup), Ok(Some(_)));
    let plan = RunPlan {
        jobs,
        settings: settings.clone(),
        setup: &config.setup,
        out: &out.path,
        workers,
        allowed_workers,
        repeats: config.repeats,
        retries: config.retries,
        retry_timeout: config.retry_timeout,
        retry_ignored: config.retry_ignored,
        sanity,
        early_end: config.early_end,
        recording: recording.as_ref(),
        baseline: config.baseline.as_ref(),
        provenance: provenance::of_run(config, &settings),
        rerun: &|id| rerun::command(config, settings.target.name(), has_testsuite, id),
    };
    let baselines = Baselines::read(&settings.suite);
    let baseline_hashes = snapshot::baseline_hashes(&settings.suite);
    let mut results = scheduler::run(plan, &mut |event| console.observe(event))?;
    drop(console);
    super::cancellation::excuse_victims(&mut results);

    warnings.extend(expectations::warnings(config, &settings, &results));
    warnings.extend(snapshot_warnings::after_run(
        config, &settings, &results, &baselines,
    ));
    warnings.extend(dejagnu::warning_of_failed_builds(&results));
    results.warnings.extend(warnings);
    results.shard = shard;
    results.setup = Some(failed::setup_of(config, &settings.target, out));
    results.baselines = Some(baseline_hashes);
    if let Some(earlier) = earlier {
        failed::keep_earlier_results(&mut results, earlier);
    }
    finish(config, &settings, results, out)
}

fn finish(
    config: &RunConfig,
    settings: &Settings,
    mut results: RunResults,
    out: &OutFolder,
) -> CommandResult {
    let written = write_extras(&config.extras, settings, &results, out).and(out.check_room());
    if let Err(error) = &written
        && results.exit_code() == 0
    {
        // The reports must be as red as the exit status.
        results.stop(StopCause::Fault, error.to_string());
    }
    out.write_reports(&results)?;
    report::print_summary(&results, &out.named);
    if results.stopped_by == Some(StopCause::Signal) {
        return Err(CommandError::Interrupted);
    }
    let has_failures = results
        .with_status(Status::Failed)
        .any(CaseResult::fails_the_run);
    let is_machines_fault = results.at_fault == Some(Culprit::Machine);
    let says_nothing = results.stopped.is_some() && (!has_failures || is_machines_fault);
    match written {
        // The machine stopped the run, and that says nothing about the commit.
        Ok(()) if config.is_bisecting && says_nothing => Err(CommandError::NothingTested),
        Ok(()) => verdict_of(&results),
        Err(error) => {
            complain!("error: {error}");
            // A failure is the more important news.
            fail_if(has_failures).and(Err(CommandError::NothingTested))
        }
    }
}

/// How a command ends that has reported `results`.
pub(super) fn verdict_of(results: &RunResults) -> CommandResult {
    match results.exit_code() {
        0 => Ok(()),
        1 => Err(CommandError::Failed),
        _ => Err(CommandError::NothingTested),
    }
}

fn checked_settings(
    config: &RunConfig,
    recording: Option<&Recording>,
    is_for_host: bool,
) -> CommandResult<Settings> {
    let (setup, suite) = (&config.setup, config.suite.clone());
    if setup.update != UpdateMode::Off {
        suite.require_checkout("--update")?;
    }
    if let Some(recording) = recording {
        return Ok(setup.settings(recording.target(), suite));
    }
    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    if setup.aids.needs_the_user() && !has_terminal {
        return refuse("each of --interactive and --pause-before needs a terminal");
    }
    let target = match is_for_host && config.sanity_limit.is_none() {
        true => setup.open_target_for_host()?,
        false => setup.open_target()?,
    };
    let mut settings = setup.settings(target, suite);
    let limit = settings.limits.scale(settings.limits.reply);
    settings.aids.prepare(&settings.target, limit)?;
    if settings.aids.needs_the_user() && settings.target.launcher.is_some() {
        return refuse(
            "--interactive and --pause-before cannot be used with an emulator, which keeps its job \
             away from the terminal; use `rocgdb-tests debug` there",
        );
    }
    match system::why_no_tracing() {
        Some(why) => refuse(why),
        None => Ok(settings),
    }
}

/// What may make a run mean less than its user thinks. In CI nobody reads a warning, so there it
/// is refused.
fn doubts_about(config: &RunConfig, settings: &Settings) -> CommandResult<Option<String>> {
    let stale = config.catalog.why_stale(&settings.suite);
    if std::env::var("CI").map_or(true, |value| ["", "0", "false"].contains(&&*value)) {
        return Ok(stale);
    }
    if let Some(why) = stale {
        return refuse(why);
    }
    let has_fallen_back = settings.target.replay.is_none()
        && targets::named(&config.setup.options.target).is_none()
        && settings.backend().is_simulated();
    // `cargo run` and `cargo test` in a checkout test that checkout, wherever they can.
    let is_cargos_own = std::env::var_os("CARGO_MANIFEST_DIR")
        .zip(settings.suite.checkout.as_ref())
        .is_some_and(|(package, checkout)| files::is_same(package.as_ref(), checkout));
    if has_fallen_back && !is_cargos_own {
        let name = settings.target.name();
        return refuse(format!(
            "--target auto found no GPU debugger, and {name} says nothing about ROCgdb; \
             in CI, pass --target {name} if you mean it"
        ));
    }
    Ok(None)
}

/// How many jobs run at once.
fn workers(config: &RunConfig, settings: &Settings, warnings: &mut Vec<String>) -> usize {
    match (config.workers, &settings.target.launcher) {
        (WorkerCount::AtMost(most), Some(launcher)) => most.min(launcher.usual_jobs),
        (WorkerCount::Exactly(wanted), Some(launcher))
            if wanted > launcher.room_for_jobs.max(1) =>
        {
            warnings.push(format!(
                "{wanted} emulators may not fit in memory; there is room for {}",
                launcher.room_for_jobs
            ));
            wanted
        }
        (WorkerCount::AtMost(wanted) | WorkerCount::Exactly(wanted), _) => wanted,
    }
}

fn sanity(
    config: &RunConfig,
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> CommandResult<Option<SanityCheck>> {
    let Some(limit) = config.sanity_limit else {
        return Ok(None);
    };
    if settings.target.launcher.is_some() {
        warnings.push("--sanity-check is ignored: each case has an emulated GPU of its own".into());
        return Ok(None);
    }
    let Some(program) = config.catalog.built_in.sanity_program else {
        return refuse("this runner names no program for --sanity-check");
    };
    // If it does not build, that is not the GPU's fault.
    settings.builder().build(&Program::new(program))?;
    Ok(Some(SanityCheck {
        program: program.into(),
        limit,
    }))
}

fn write_extras(
    extras: &ExtraReports,
    settings: &Settings,
    results: &RunResults,
    out: &OutFolder,
) -> Result<()> {
    if extras.timing || extras.timing_file.is_some() {
        let timing = report::timing(results);
        say!("\n{}", timing.trim_end());
        match &extras.timing_file {
            Some(named) => files::write_through(named, timing)?,
            None => out.write_timing(&timing)?,
        }
    }
    if let Some(path) = &extras.expectations {
        expectations::write_excuses(path, &settings.target, results)?;
    }
    if let Some(path) = &extras.ignore_list {
        let has_failed =
            |case: &&CaseResult| matches!(case.status, Status::Failed | Status::Ignored);
        ignore_list::write(
            path,
            results.cases.iter().filter(has_failed).map(|case| &case.id),
        )?;
    }
    Ok(())
}
