//! AMD's emulator, through its command `mirage`, which later releases call `rocjitsu`.

use std::process::Command;
use std::time::Duration;

use super::installation::{Installation, variable};
use crate::machine::target::{AMD_EMULATORS, Launcher};
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};
use crate::sys::{files, timed_command};
use crate::targets::TargetOptions;

const MOST_EMULATORS: usize = 16;
const PROFILES: [(&str, &str); 3] = [
    ("mi300x", "gfx942"),
    ("mi350x", "gfx950"),
    ("mi450x", "gfx1250"),
];

/// The profile and the architecture that `--emulate` means, if we know them without asking.
pub(super) fn usual_profile(name: &str) -> Option<(&'static str, &'static str)> {
    let wanted = name.to_lowercase();
    PROFILES.into_iter().find(|&(profile, architecture)| {
        [profile, profile.trim_end_matches('x'), architecture].contains(&wanted.as_str())
    })
}

/// Whether the GPUs are an emulator's, which we start or inside which we were started.
pub(super) fn is_used(options: &TargetOptions) -> bool {
    options.rocm.emulate.is_some() || around_this_process().is_some()
}

/// The name of the emulator inside which we were started. Its GPUs look like hardware to us.
pub(super) fn around_this_process() -> Option<String> {
    let is_in_session =
        |name: &&str| variable(&format!("{}_SESSION", name.to_uppercase())).is_some();
    let amds = AMD_EMULATORS.into_iter().find(is_in_session);
    variable("GDBCASES_EMULATOR").or(amds.map(String::from))
}

/// What the emulator calls itself. Another program may stand in for `mirage` under that file name.
pub(super) fn name(
    launcher: &Launcher,
    environment: &Environment,
    options: &TargetOptions,
) -> String {
    let mut command = environment.command(&launcher.program);
    let answer = timed_command::answer(command.arg("--version"), options.probe_limit());
    let answer = answer.unwrap_or_default();
    let first_line = answer.lines().find(|line| !line.trim().is_empty());
    first_line.unwrap_or("an unnamed emulator").trim().into()
}

pub(super) fn find(
    name: &str,
    installation: &Installation,
    environment: &Environment,
    options: &TargetOptions,
) -> Result<Launcher> {
    let mut commands = AMD_EMULATORS.into_iter();
    let Some(program) = commands.find_map(|command| environment.find(command)) else {
        return Err(Error::Setup(
            "--emulate needs mirage or rocjitsu, which is neither in the ROCm tree nor on PATH"
                .into(),
        ));
    };
    let profile = match usual_profile(name) {
        Some((profile, architecture)) => {
            refuse_if_not_built_for(installation, architecture)?;
            profile
        }
        None => {
            refuse_if_unlisted(name, environment.command(&program), options)?;
            name
        }
    };
    let mut run_arguments: Vec<String> = ["run", "--profile", profile].map(String::from).into();
    let gpus = options.rocm.emulated_gpus;
    if let Some(gpus) = gpus {
        run_arguments.extend(["--gpus-per-node".into(), gpus.to_string()]);
    }
    run_arguments.push("--".into());
    let room_for_jobs = (room_for_gpus() / usize::from(gpus.unwrap_or(1))).max(1);
    Ok(Launcher {
        device: profile.into(),
        program,
        run_arguments,
        clean_up_arguments: vec!["cleanup".into()],
        grace: Duration::from_secs(10),
        reply_limit: Duration::from_secs(600),
        job_limit: Duration::from_secs(3600),
        usual_jobs: room_for_jobs.min(MOST_EMULATORS),
        room_for_jobs,
    })
}

fn refuse_if_not_built_for(installation: &Installation, architecture: &str) -> Result<()> {
    let targets = built_for(installation).unwrap_or_default();
    if targets.is_empty() || targets.iter().any(|target| target == architecture) {
        return Ok(());
    }
    Err(Error::Setup(format!(
        "this ROCm was built for {}, so it cannot emulate {architecture}",
        targets.join(", ")
    )))
}

fn refuse_if_unlisted(profile: &str, mut emulator: Command, options: &TargetOptions) -> Result<()> {
    let question = emulator.args(["--json", "profile", "list"]);
    let answer = timed_command::answer(question, options.probe_limit()).unwrap_or_default();
    let usual = PROFILES.map(|(profile, _)| profile.to_owned());
    let listed: Vec<String> = serde_json::from_str(&answer).unwrap_or(usual.into());
    if listed.iter().any(|name| name == profile) {
        return Ok(());
    }
    Err(Error::Setup(format!(
        "--emulate {profile} is unknown; the emulator has {}",
        listed.join(", ")
    )))
}

/// The architectures that the tree's description lists, if it has one that can be read.
fn built_for(installation: &Installation) -> Option<Vec<String>> {
    let root = &installation.tree.as_ref()?.root;
    let text = files::read_text(&root.join("share/therock/dist_info.json")).ok()?;
    let description: serde_json::Value = serde_json::from_str(&text).ok()?;
    let targets = description["dist_amdgpu_targets"]
        .as_str()?
        .split([',', ';', ' ']);
    Some(
        targets
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect(),
    )
}

/// An emulated GPU takes about 1 GB, and 8 GB are left to the rest of the machine.
fn room_for_gpus() -> usize {
    let memory = files::read_text("/proc/meminfo".as_ref()).unwrap_or_default();
    let kilobytes: Option<usize> = memory.lines().find_map(|line| {
        line.strip_prefix("MemAvailable:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    let gigabytes = kilobytes.unwrap_or(0) >> 20;
    gigabytes.saturating_sub(8)
}
