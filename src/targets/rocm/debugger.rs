//! What the debugger can do, found by asking it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::dialect::Rocgdb;
use super::emulator;
use super::installation::{Installation, TreeOrigin};
use super::refusals::{self, GpuRefusal, KfdNode};
use crate::gdb::session::Dialect;
use crate::machine::facts::Version;
use crate::machine::lease::Lease;
use crate::machine::need::Gpus;
use crate::machine::target::{DebuggerTool, Device, DevicePool};
use crate::sys::cache::Cache;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::text::{quote, re};
use crate::sys::timed_command;
use crate::targets::{TargetOptions, tools};

pub(super) const LANES: &str = "info lanes";
pub(super) const HIP_LANGUAGE: &str = "set language hip";
pub(super) const PRECISE_MEMORY: &str = "set amdgpu precise-memory";
/// GDB offers the architectures that both it and its amd-dbgapi know.
const ARCHITECTURES: &str = "set architecture amdgcn";
const PRELOAD: &str = "LD_PRELOAD";
pub(super) const UNSUPPORTED: &str = "the debugger does not support it";

fn missing(installation: &Installation) -> Error {
    Error::Setup(match &installation.tree {
        Some(tree) if tree.origin == TreeOrigin::Named => format!(
            "{} has no executable bin/rocgdb; pass --gdb",
            tree.root.display()
        ),
        _ => "there is no rocgdb; pass --rocm-path or --gdb, or install ROCm's rocm-gdb package"
            .into(),
    })
}

pub(super) fn find(
    installation: &Installation,
    environment: &Environment,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<DebuggerTool> {
    let Some(program) = installation.debugger.clone() else {
        // Building needs no debugger, so a wrong --gdb is refused only here.
        if let Some(name) = &options.gdb {
            tools::named(environment, name, "--gdb")?;
        }
        return Err(missing(installation));
    };
    let asked = [LANES, HIP_LANGUAGE, PRECISE_MEMORY, ARCHITECTURES];
    let ask = |environment| {
        let found = tools::debugger(program.clone(), &asked, environment, options, cache)?;
        Ok(DebuggerTool {
            is_upstream: !found.knows(LANES),
            ..found
        })
    };
    // The emulator works by a preload of its own, which must reach the debugger.
    let is_emulated = emulator::is_used(options);
    let is_passed = options.pass_env.iter().any(|name| name == PRELOAD);
    let Some(preload) = environment
        .get(PRELOAD)
        .filter(|_| !is_emulated && !is_passed)
    else {
        return ask(environment);
    };
    // A preloaded sanitizer can hang a debugger that was not built with one. So it is for the
    // programs alone, unless the debugger does not start without it.
    let mut plain = environment.clone();
    plain.remove(PRELOAD);
    let Ok(mut debugger) = ask(&plain) else {
        return ask(environment);
    };
    let wrapper = format!("set exec-wrapper env {PRELOAD}={}", quote(preload));
    debugger.arguments.extend(["-iex".into(), wrapper]);
    debugger.withheld_variables.push(PRELOAD.into());
    Ok(debugger)
}

pub(super) fn refuse_if_unfit(debugger: &DebuggerTool) -> Result<()> {
    let complaint = if debugger.knows(LANES) {
        return Ok(());
    } else if debugger.version.to_lowercase().contains("rocm") {
        // Taking it for upstream's would turn a broken build's failures into skips.
        "calls itself ROCm's, but has no `info lanes`."
    } else if debugger.knows(PRECISE_MEMORY) {
        return Ok(());
    } else {
        "is not ROCgdb, nor a GDB built --with-amd-dbgapi. To run under a stock gdb, pass --target sim."
    };
    Err(Error::Setup(format!(
        "{} ({}) {complaint}",
        debugger.program.display(),
        debugger.version
    )))
}

/// The ROCm release that its version names, as in `(rocm-rel-7.1-38)` or `(ROCm-10.1.0)`.
pub(super) fn release(debugger: &DebuggerTool) -> Option<Version> {
    let found = re!(r"(?i)\(rocm-(?:rel-)?(\d+)\.(\d+)").captures(&debugger.version)?;
    Some(Version::new(found[1].parse().ok()?, found[2].parse().ok()?))
}

/// False also for a debugger that names no architectures at all.
pub(super) fn omits_architecture(debugger: &DebuggerTool, processor: &str) -> bool {
    let mut commands = debugger.commands.iter();
    commands.any(|command| command.starts_with(ARCHITECTURES))
        && !debugger.knows(&format!("{ARCHITECTURES}:{processor}"))
}

/// What the debugger says once it meets this machine's GPUs.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct GpuSupport {
    /// The warning with which it refuses all of them.
    refusal_of_all: Option<String>,
    refusals: Vec<GpuRefusal>,
    pub refuses_precise_memory: bool,
}

impl GpuSupport {
    fn in_warnings(warnings: &str) -> Self {
        let mut lines = warnings.lines();
        Self {
            refusals: lines.clone().filter_map(GpuRefusal::in_line).collect(),
            refusal_of_all: lines
                .find(|line| refusals::refuses_every_gpu(line))
                .map(String::from),
            refuses_precise_memory: warnings
                .contains("warning: AMDGPU precise memory access reporting could not"),
        }
    }

    pub fn objection(&self, device: &Device, nodes: &[KfdNode]) -> Option<String> {
        if let Some(warning) = &self.refusal_of_all {
            return Some(format!("amd-dbgapi refuses this machine ({warning})"));
        }
        let mut refusals = self.refusals.iter();
        refusals.find_map(|refusal| refusal.objection(device, nodes))
    }
}

/// Runs the lister under the debugger. An answer with no refusal in it is kept until the machine
/// starts again, or the debugger or its [`tools::surroundings`] change.
pub(super) fn meet_gpus(
    debugger: &DebuggerTool,
    lister: &Path,
    pool: &DevicePool,
    environment: &Environment,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<GpuSupport> {
    let ask = || run_lister(debugger, lister, pool, environment, options);
    if tools::is_launcher_script(&debugger.program) {
        return ask();
    }
    let boot = files::read_text("/proc/sys/kernel/random/boot_id".as_ref()).unwrap_or_default();
    let surroundings = tools::surroundings(environment);
    let circumstances = format!("{debugger:?}{:?}{surroundings}{boot}", pool.devices);
    // A refusal can end while all of those stay the same: another process lets go of the GPU, or a
    // library on the debugger's own `RUNPATH` is rebuilt.
    let mut refusing = None;
    let kept = cache.probe(&debugger.program, &circumstances, || {
        let support = ask()?;
        if support.refusal_of_all.is_none() && support.refusals.is_empty() {
            return Ok(support);
        }
        refusing = Some(support);
        Err(Error::Setup("a GPU was refused".into()))
    });
    refusing.map_or(kept, Ok)
}

fn run_lister(
    debugger: &DebuggerTool,
    lister: &Path,
    pool: &DevicePool,
    environment: &Environment,
    options: &TargetOptions,
) -> Result<GpuSupport> {
    // The lister launches no kernel, so it is in the way only where one process can be debugged.
    let gpus = match pool.serializing_gpu {
        Some(_) => Gpus::Machine,
        None => Gpus::None,
    };
    let _lease = Lease::acquire(pool, gpus)?;
    let mut command = debugger.command(environment);
    command
        .env(&pool.variable, Device::selection(&pool.devices))
        .args(["-nx", "-batch"])
        .args(&debugger.arguments)
        .args(["-ex", &format!("{PRECISE_MEMORY} on"), "-ex", "run"])
        .args(["--args", "/usr/bin/env"])
        .arg(lister);
    // A debugger that hangs here costs only a note, so it gets no longer than a reply does.
    let output = timed_command::run(&mut command, options.probe_limit() / 4)?;
    let warnings = String::from_utf8_lossy(&output.stderr);
    let support = GpuSupport::in_warnings(&warnings);
    let is_blind = warnings
        .lines()
        .any(|line| Rocgdb.disables_gpu_debugging(line));
    if support.refusal_of_all.is_none() && (is_blind || !output.status.success()) {
        let printed = timed_command::excerpt(&[], &output.stderr);
        let status = output.status;
        return Err(Error::Setup(format!(
            "it could not debug a HIP program ({status}){printed}"
        )));
    }
    Ok(support)
}
