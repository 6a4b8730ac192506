//! The main job: runs the selected jobs and writes the reports.

use std::collections::BTreeSet;
use std::io::IsTerminal;

use super::arguments::RunOptions;
use super::testsuite::{self, Selection};
use super::{
    App, NOTHING_TESTED, expectations, provenance, replay, rerun, shard, snapshot_warnings,
};
use crate::compile::program::Program;
use crate::dejagnu::ignore_list;
use crate::job::Settings;
use crate::machine::target::TargetInfo;
use crate::replay::format::Recording;
use crate::report::{self, Console, ConsoleStyle};
use crate::results::format::{CaseResult, RunResults, Status, StopCause};
use crate::run::{Job, OutFolder, Plan, SanityCheck};
use crate::snapshot::Baselines;
use crate::sys::console::say;
use crate::sys::error::{Error, Result};
use crate::sys::text::{count, printable};
use crate::sys::{files, system};

const INTERRUPTED: u8 = 130;

pub(super) fn run(app: &App) -> Result<u8> {
    // With nothing to run again, the last run's reports are still the whole truth.
    if app.run.failed
        && RunResults::read(&app.common.out)
            .is_ok_and(|last| !last.cases.iter().any(CaseResult::is_red))
    {
        return Err(Error::Setup("no case failed last time".into()));
    }
    replay::check_folders(app)?;
    let out = OutFolder::claim(&app.common.out)?;
    run_in(app, &out).inspect_err(|error| {
        out.note_early_end(&error.to_string());
        app.warn_if_stale();
    })
}

fn run_in(app: &App, out: &OutFolder) -> Result<u8> {
    let options = &app.run;
    let Selection {
        jobs: mut selection,
        mut warnings,
    } = testsuite::select(app)?;
    let recording = replay::recording(app)?;
    if let Some(recording) = &recording {
        warnings.extend(replay::keep_recorded(app, recording, &mut selection)?);
    }
    let mut jobs = shard::own_part(&selection, options.shard)?;
    let earlier = match options.failed {
        true => Some(keep_failed(app, &mut jobs, out)?),
        false => None,
    };
    let mut settings = checked_settings(app, recording.as_ref())?;
    let ids: Vec<_> = selection.iter().chain(&jobs).map(|job| &job.id).collect();
    settings.expectations = expectations::read(app, &settings.suite, &ids)?;
    out.check_room()?;

    testsuite::check_tools(&jobs, &settings.target, &out.path)?;
    warnings.extend(app.warnings_about(&settings));
    let allowed_workers = workers(app, &settings, &mut warnings);
    let workers = allowed_workers.min(jobs.len());
    let sanity = sanity(app, &settings, &mut warnings)?;
    let shard = shard::describe(app, &selection, &settings)?;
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
        is_quiet: options.quiet,
        shows_progress: !options.interactive,
    };
    let mut console = Console::new(jobs.len(), style);
    let plan = Plan {
        jobs,
        settings: settings.clone(),
        out: &out.path,
        workers,
        allowed_workers,
        repeat: options.repeat,
        retries: options.max_failed_retries,
        retry_timeout: options.retry_timeout,
        retry_ignored: options.retry_ignored_tests,
        sanity,
        recording: recording.as_ref(),
        provenance: provenance::of_run(app, &settings),
        rerun: &|id| rerun::command(app, settings.target.name(), id),
    };
    let stock = Baselines::read(&settings.suite);
    let mut results = crate::run::run(plan, &mut |event| console.observe(event))?;
    drop(console);

    warnings.extend(expectations::warnings(app, &settings, &results));
    warnings.extend(snapshot_warnings::after_run(
        app, &settings, &results, &stock,
    ));
    results.warnings.extend(warnings);
    results.shard = shard;
    if let Some(mut earlier) = earlier {
        if let Some(shard) = &mut earlier.shard {
            shard::note_rerun(shard, app, &settings)?;
        }
        keep_earlier_results(&mut results, earlier);
    }
    finish(options, &settings, results, out)
}

/// Writes the reports, and returns the exit status.
fn finish(
    options: &RunOptions,
    settings: &Settings,
    mut results: RunResults,
    out: &OutFolder,
) -> Result<u8> {
    let written = write_extras(options, settings, &results, out).and(out.check_room());
    if let Err(error) = &written
        && results.exit_code() == 0
    {
        // The reports must be as red as the exit status.
        results.stop(StopCause::Fault, error.to_string());
    }
    out.write_reports(&results)?;
    report::print_summary(&results, &out.named);
    if results.stopped_by == Some(StopCause::Signal) {
        return Ok(INTERRUPTED);
    }
    let has_failures = results.with_status(Status::Failed).next().is_some();
    match written {
        // The machine stopped the run, and that says nothing about the commit.
        Ok(()) if options.bisect && results.stopped.is_some() && !has_failures => {
            Ok(NOTHING_TESTED)
        }
        Ok(()) => Ok(results.exit_code()),
        Err(error) => {
            eprintln!("error: {error}");
            // A failure is the more important news.
            Ok(if has_failures { 1 } else { NOTHING_TESTED })
        }
    }
}

fn checked_settings(app: &App, recording: Option<&Recording>) -> Result<Settings> {
    let suite = app.suite()?;
    if app.run.update {
        suite.require_checkout("--update")?;
    }
    if let Some(recording) = recording {
        return app.settings_on(recording.target(), suite);
    }
    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    if app.run.interactive && !has_terminal {
        return Err(Error::Setup("--interactive needs a terminal".into()));
    }
    let settings = app.settings(suite)?;
    if settings.interactive && settings.target.launcher.is_some() {
        return Err(Error::Setup(
            "--interactive cannot be used with an emulator, which keeps its job away from the \
             terminal; use `rocgdb-tests debug` there"
                .into(),
        ));
    }
    match system::why_no_tracing() {
        Some(why) => Err(Error::Setup(why)),
        None => Ok(settings),
    }
}

/// Narrows `jobs` to those that failed or did not run last time, and returns that run.
fn keep_failed(app: &App, jobs: &mut Vec<Job>, out: &OutFolder) -> Result<RunResults> {
    let earlier = out
        .previous_results()
        .map_err(|error| Error::Setup(format!("--failed needs an earlier run: {error}")))?;
    replay::check_same_kind(app, &earlier)?;
    let failed = earlier.cases.iter().filter(|case| case.is_red());
    let failed: BTreeSet<_> = failed.map(|case| &case.id).collect();
    let files = testsuite::as_last_time(app, &earlier)?;
    jobs.retain(|job| files.iter().all(|file| file.id != job.id));
    jobs.extend(files);
    jobs.retain(|job| failed.contains(&job.id));
    if jobs.is_empty() {
        return Err(Error::Setup("no such case failed last time".into()));
    }
    Ok(earlier)
}

/// Adds the results that `--failed` did not make again, so that the reports stay whole.
fn keep_earlier_results(results: &mut RunResults, earlier: RunResults) {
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
    for case in kept {
        results.cases.push(CaseResult {
            is_from_earlier_run: true,
            ..case
        });
    }
    results.cases.sort_by(|a, b| a.id.cmp(&b.id));
    results.shard = earlier.shard;
}

/// How many jobs run at once.
fn workers(app: &App, settings: &Settings, warnings: &mut Vec<String>) -> usize {
    if app.run.one_by_one || app.run.interactive {
        return 1;
    }
    let is_named = app.common.jobs.is_some();
    let wanted = match app.run.jobs_fraction {
        Some(share) if !is_named => ((app.workers() as f64 * share) as usize).max(1),
        _ => app.workers(),
    };
    let Some(launcher) = &settings.target.launcher else {
        return wanted;
    };
    if !is_named {
        return wanted.min(launcher.usual_jobs);
    }
    let room = launcher.room_for_jobs;
    if wanted > room {
        warnings.push(format!(
            "{wanted} emulators may not fit in memory; there is room for {room}"
        ));
    }
    wanted
}

fn sanity(
    app: &App,
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> Result<Option<SanityCheck>> {
    if !app.run.sanity_check {
        return Ok(None);
    }
    if settings.target.launcher.is_some() {
        warnings.push("--sanity-check is ignored: each case has an emulated GPU of its own".into());
        return Ok(None);
    }
    let Some(program) = app.runner.sanity_program else {
        return Err(Error::Setup(
            "this runner names no program for --sanity-check".into(),
        ));
    };
    // If it does not build, that is not the GPU's fault.
    settings.builder().build(&Program::new(program))?;
    Ok(Some(SanityCheck {
        program: program.into(),
        limit: app.run.sanity_check_timeout,
    }))
}

fn write_extras(
    options: &RunOptions,
    settings: &Settings,
    results: &RunResults,
    out: &OutFolder,
) -> Result<()> {
    if options.timing || options.timing_log_file.is_some() {
        let timing = report::timing(results);
        say!("\n{}", timing.trim_end());
        match &options.timing_log_file {
            Some(named) => files::write_through(named, timing)?,
            None => out.write_timing(&timing)?,
        }
    }
    if let Some(path) = &options.output_expectations {
        expectations::write_excuses(path, &settings.target, results)?;
    }
    if let Some(path) = &options.output_ignore_list_file {
        let has_failed =
            |case: &&CaseResult| matches!(case.status, Status::Failed | Status::Ignored);
        ignore_list::write(
            path,
            results.cases.iter().filter(has_failed).map(|case| &case.id),
        )?;
    }
    Ok(())
}
