//! The main job: runs the selected cases and writes the reports.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::IsTerminal;
use std::path::Path;

use super::arguments::RunOptions;
use super::{App, say};
use crate::case::CaseSetup;
use crate::error::IoContext;
use crate::report::{self, Console};
use crate::run::results::{RunResults, ShardInfo, Status, TargetInfo};
use crate::run::{INTERRUPTED, Plan, ignore_list};
use crate::snapshot::{self, UpdateMode};
use crate::text::{count, quote};
use crate::{Case, Error, Result, files};

const INTERRUPTED_CODE: u8 = 130;
const MOST_EMULATORS: u64 = 16;

pub(super) fn run(app: &App, options: &RunOptions) -> Result<u8> {
    let (cases, shard) = select(app, options)?;
    let ignored = ignored(options)?;
    let suite = app.suite()?;
    if options.update {
        suite.require_checkout("--update")?;
    }
    if options.interactive && !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        return Err(Error::Setup("--interactive needs a terminal".into()));
    }
    let out = &app.common.out;
    let _only_run = claim(out)?;
    report::remove_all(out)?;
    let setup = configure(app.setup(suite)?, options);

    let mut warnings = Vec::new();
    let jobs = jobs(app, options, &setup, &mut warnings).min(cases.len());
    let sanity = sanity(app, options, &setup, &mut warnings)?;
    say!(
        "Target {}: {}, {}",
        TargetInfo::of(&setup.target),
        count(cases.len(), "case"),
        count(jobs, "job")
    );
    let mut console = Console::new(cases.len(), options.quiet, !options.interactive);
    let plan = Plan {
        cases,
        setup: setup.clone(),
        jobs,
        repeat: options.repeat,
        retries: options.max_failed_retries,
        retry_timeout: options.retry_timeout,
        retry_ignored: options.retry_ignored_tests,
        ignored: ignored.clone(),
        sanity,
        shard,
        rerun: &|case| rerun_command(app, options, &setup, case),
    };
    let mut results = crate::run::run(plan, &mut |event| console.observe(event))?;
    drop(console);

    let passed = results
        .with_status(Status::Passed)
        .filter(|case| ignored.contains(&case.name));
    warnings.extend(passed.map(|case| format!("{} is on the ignore list, and passed", case.name)));
    warnings.extend(unreferenced_snapshots(app, &setup, &results));
    results.warnings.extend(warnings);
    let written =
        report::write_all(&results, out).and_then(|()| write_extras(options, &results, out));
    report::print_summary(&results, out);
    match written {
        // A failure is the more important news.
        Err(error) if results.exit_code() == 1 => eprintln!("error: {error}"),
        other => other?,
    }
    Ok(if results.stopped.as_deref() == Some(INTERRUPTED) {
        INTERRUPTED_CODE
    } else {
        results.exit_code()
    })
}

fn select(app: &App, options: &RunOptions) -> Result<(Vec<Case>, Option<ShardInfo>)> {
    let mut cases = app.cases(&options.tests)?;
    if options.failed {
        let last = RunResults::read(&app.common.out)
            .map_err(|error| Error::Setup(format!("--failed needs an earlier run: {error}")))?;
        let failed = last
            .with_status(Status::Failed)
            .chain(last.with_status(Status::NotRun));
        let failed: BTreeSet<&str> = failed.map(|case| case.name.as_str()).collect();
        cases.retain(|case| failed.contains(case.name));
    }
    if cases.is_empty() {
        return Err(Error::Setup(
            if options.failed {
                "no such case failed last time"
            } else {
                "there are no cases"
            }
            .into(),
        ));
    }
    let Some((index, count)) = options.shard else {
        return Ok((cases, None));
    };
    if count > cases.len() {
        return Err(Error::Setup(format!(
            "{count} shards are too many for {}",
            crate::text::count(cases.len(), "case")
        )));
    }
    // By name alone, so that every machine makes the same cut.
    let names: Vec<&str> = cases.iter().map(|case| case.name).collect();
    let selection = blake3::hash(names.join(" ").as_bytes()).to_hex()[..16].into();
    Ok((
        cases.into_iter().skip(index - 1).step_by(count).collect(),
        Some(ShardInfo {
            index,
            count,
            selection,
        }),
    ))
}

fn ignored(options: &RunOptions) -> Result<BTreeSet<String>> {
    let toolchains = [("gnu", "GCC"), ("llvm", "LLVM")];
    let chosen = toolchains.iter().filter(|(name, _)| {
        options.toolchain.is_empty() || options.toolchain.iter().any(|given| given == name)
    });
    let labels: Vec<&str> = chosen.map(|(_, label)| *label).collect();
    let listed = options
        .ignore_list_file
        .as_ref()
        .map(|path| ignore_list::read(path, &labels))
        .transpose()?;
    Ok(listed.filter(|_| !options.no_xfail).unwrap_or_default())
}

/// Two runs in one output folder would overwrite each other's logs, so the second waits.
pub(super) fn claim(out: &Path) -> Result<File> {
    files::create_folder(out)?;
    tempfile::tempfile_in(out).cannot_at("write in", out)?;
    let folder = File::open(out).cannot_at("open", out)?;
    if let Err(std::fs::TryLockError::WouldBlock) = folder.try_lock() {
        eprintln!("Waiting for another run that writes to {}", out.display());
        folder.lock().cannot_at("lock", out)?;
    }
    Ok(folder)
}

fn configure(mut setup: CaseSetup, options: &RunOptions) -> CaseSetup {
    setup.limits.command = options.default_timeout.unwrap_or(setup.limits.command);
    setup.limits.case = options.case_timeout.unwrap_or(setup.limits.case);
    setup.update = match (options.update, options.overwrite_hardware) {
        (false, _) => UpdateMode::Off,
        (true, false) => UpdateMode::On,
        (true, true) => UpdateMode::OverwriteHardware,
    };
    CaseSetup {
        read_mode: options.check_type,
        expect_failures: !options.no_xfail,
        interactive: options.interactive,
        ..setup
    }
}

fn jobs(app: &App, options: &RunOptions, setup: &CaseSetup, warnings: &mut Vec<String>) -> usize {
    if options.one_by_one || options.interactive {
        return 1;
    }
    let share = options
        .jobs_fraction
        .filter(|_| app.common.jobs.is_none())
        .unwrap_or(1.0);
    let wanted = ((app.jobs() as f64 * share) as usize).max(1);
    if setup.target.emulator.is_none() {
        return wanted;
    }
    // An emulated GPU takes about 1 GB, and 8 GB are left to the rest of the machine.
    let memory = files::read_text(Path::new("/proc/meminfo")).unwrap_or_default();
    let kilobytes = memory.lines().find_map(|line| {
        line.strip_prefix("MemAvailable:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    let fitting = (kilobytes.unwrap_or(0_u64) >> 20).saturating_sub(8).max(1);
    if app.common.jobs.is_none() {
        return wanted.min(fitting.min(MOST_EMULATORS) as usize);
    }
    if wanted as u64 > fitting {
        warnings.push(format!(
            "{wanted} emulators may not fit in memory; there is room for {fitting}"
        ));
    }
    wanted
}

fn sanity(
    app: &App,
    options: &RunOptions,
    setup: &CaseSetup,
    warnings: &mut Vec<String>,
) -> Result<Option<(String, std::time::Duration)>> {
    if !options.sanity_check {
        return Ok(None);
    }
    if setup.target.emulator.is_some() {
        warnings.push("--sanity-check is ignored: each case has an emulated GPU of its own".into());
        return Ok(None);
    }
    let program = app
        .runner
        .sanity_program
        .ok_or_else(|| Error::Setup("this runner names no program for --sanity-check".into()))?;
    // If it does not build, that is not the GPU's fault.
    setup.builder().build(&crate::Program::new(program))?;
    Ok(Some((program.into(), options.sanity_check_timeout)))
}

fn rerun_command(app: &App, options: &RunOptions, setup: &CaseSetup, case: &Case) -> String {
    let (target, common) = (&app.target, &app.common);
    let is_ambiguous = app
        .runner
        .cases
        .iter()
        .any(|other| other.name.len() > case.name.len() && other.name.contains(case.name));
    let path =
        |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let flags = [
        (
            "--filter",
            Some(if is_ambiguous {
                format!("{}.exp", case.name)
            } else {
                case.name.into()
            }),
        ),
        ("--target", Some(setup.target.name().into())),
        ("--wave-size", target.wave_size.map(|size| size.to_string())),
        ("--devices", target.devices.map(|count| count.to_string())),
        ("--gdb", path(&target.gdb)),
        ("--rocm-path", path(&target.rocm_path)),
        (
            "--offload-arch",
            Some(target.offload_arch.join(",")).filter(|list| !list.is_empty()),
        ),
        ("--emulate", target.emulate.clone()),
        ("--suite", path(&common.suite)),
        ("--optimization", common.optimization.clone()),
        (
            "--timeout-factor",
            Some(common.timeout_factor.to_string()).filter(|factor| factor != "1"),
        ),
        (
            "--default-timeout",
            options
                .default_timeout
                .map(|limit| limit.as_secs_f64().to_string()),
        ),
        (
            "--check-type",
            clap::ValueEnum::to_possible_value(&options.check_type)
                .map(|how| how.get_name().into())
                .filter(|how| how != "check"),
        ),
    ];
    let flags = flags
        .into_iter()
        .filter_map(|(flag, value)| Some(format!(" {flag} {}", quote(value?))));
    quote(std::env::args_os().next().unwrap_or_default()) + &flags.collect::<String>()
}

/// Only a case that made all its checks can show that it no longer needs a snapshot.
fn unreferenced_snapshots(app: &App, setup: &CaseSetup, results: &RunResults) -> Vec<String> {
    let is_unreferenced = |file: &std::path::PathBuf| {
        let name = snapshot::case_of(file);
        let Some(case) = results.cases.iter().find(|case| case.name == name) else {
            return !app.runner.cases.iter().any(|case| case.name == name);
        };
        let ran_whole = case.status == Status::Passed
            && case.checks().iter().all(|check| check.verdict.was_tested());
        ran_whole
            && snapshot::applies_to(file, &setup.target)
            && !case
                .attempts
                .iter()
                .any(|attempt| attempt.snapshots.contains_key(file))
    };
    let files = snapshot::baselines(&setup.suite)
        .into_iter()
        .filter(is_unreferenced);
    files
        .map(|file| format!("unreferenced snapshot: snapshots/{}", file.display()))
        .collect()
}

fn write_extras(options: &RunOptions, results: &RunResults, out: &Path) -> Result<()> {
    if options.timing || options.timing_log_file.is_some() {
        let timing = report::timing(results);
        say!("\n{}", timing.trim_end());
        files::replace(
            &options
                .timing_log_file
                .clone()
                .unwrap_or_else(|| out.join("rocgdb_timing.log")),
            timing,
        )?;
    }
    let failed = results
        .cases
        .iter()
        .filter(|case| matches!(case.status, Status::Failed | Status::Ignored));
    options
        .output_ignore_list_file
        .as_ref()
        .map_or(Ok(()), |path| {
            ignore_list::write(path, failed.map(|case| case.name.as_str()))
        })
}
