//! AMD's emulator, through `mirage`.

use std::time::Duration;

use super::installation::Installation;
use crate::machine::target::Launcher;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};
use crate::sys::files;

const MOST_EMULATORS: usize = 16;
const PROFILES: [(&str, &str); 3] = [
    ("mi300x", "gfx942"),
    ("mi350x", "gfx950"),
    ("mi450x", "gfx1250"),
];

/// The profile and the architecture that `--emulate` means.
pub(super) fn profile(name: &str) -> Result<(&'static str, &'static str)> {
    let wanted = name.to_lowercase();
    let found = PROFILES.into_iter().find(|&(profile, architecture)| {
        [profile, profile.trim_end_matches('x'), architecture].contains(&wanted.as_str())
    });
    found.ok_or_else(|| {
        let known = PROFILES.map(|(profile, architecture)| format!("{profile} ({architecture})"));
        Error::Setup(format!(
            "--emulate {name} is unknown; the emulator has {}",
            known.join(", ")
        ))
    })
}

pub(super) fn find(
    name: &str,
    installation: &Installation,
    environment: &Environment,
) -> Result<Launcher> {
    let (profile, architecture) = profile(name)?;
    let targets = built_for(installation).unwrap_or_default();
    if !targets.is_empty() && !targets.iter().any(|target| target == architecture) {
        return Err(Error::Setup(format!(
            "this ROCm was built for {}, so it cannot emulate {architecture}",
            targets.join(", ")
        )));
    }
    let missing = || {
        Error::Setup("--emulate needs mirage, which is neither in the ROCm tree nor on PATH".into())
    };
    let room_for_jobs = room_for_emulators();
    Ok(Launcher {
        device: profile.into(),
        program: environment.find("mirage").ok_or_else(missing)?,
        run_arguments: ["run", "--profile", profile, "--"].map(String::from).into(),
        clean_up_arguments: vec!["cleanup".into()],
        grace: Duration::from_secs(10),
        reply_limit: Duration::from_secs(600),
        job_limit: Duration::from_secs(3600),
        usual_jobs: room_for_jobs.min(MOST_EMULATORS),
        room_for_jobs,
    })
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
fn room_for_emulators() -> usize {
    let memory = files::read_text("/proc/meminfo".as_ref()).unwrap_or_default();
    let kilobytes: Option<usize> = memory.lines().find_map(|line| {
        line.strip_prefix("MemAvailable:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    let gigabytes = kilobytes.unwrap_or(0) >> 20;
    gigabytes.saturating_sub(8).max(1)
}
