//! `debug`: builds any HIP program, and gives the user the debugger.

use std::process::Command;
use std::sync::Arc;

use super::App;
use super::arguments::DebugOptions;
use crate::compile::Builder;
use crate::error::IoContext;
use crate::run::lease::Lease;
use crate::run::results::TargetInfo;
use crate::text::printable;
use crate::{Error, Gpus, Program, Result, debugger, files};

/// A person's debugger keeps their terminal and their language.
const THEIR_OWN: [&str; 5] = ["TERM", "LC_ALL", "LANG", "NO_COLOR", "INPUTRC"];

pub(super) fn debug(app: &App, options: &DebugOptions) -> Result<u8> {
    if let Some(missing) = options.sources.iter().find(|source| !source.is_file()) {
        return Err(Error::Setup(format!(
            "there is no file {}",
            missing.display()
        )));
    }
    let mut program = Program::new(&options.sources[0]);
    program.sources.clone_from(&options.sources);
    program.defines.clone_from(&options.defines);
    program.relocatable_device_code = options.sources.len() > 1;
    for folder in &options.includes {
        program = program.flag(format!("-I{}", files::absolute(folder)?.display()));
    }
    program
        .flags
        .extend(options.level.iter().map(|level| format!("-O{level}")));

    let (cache, flags) = (app.cache()?, app.compile_flags()?);
    let target = app.open_target(&cache)?;
    eprintln!("Target {}", TargetInfo::of(&target));
    let builder = Builder {
        cache: &cache,
        compiler: &target.compiler,
        programs: "".as_ref(),
        flags: &flags,
    };
    let executable = match builder.build(&program) {
        Err(error @ Error::Build { .. }) => {
            eprintln!("error: {}", printable(&error.to_string()));
            return Ok(1);
        }
        built => built?.executable,
    };

    let usual = if target.pool.contended {
        1
    } else {
        target.pool.devices.len()
    };
    let lease = Lease::acquire(
        &target.pool,
        Gpus::Exactly(options.gpus.map_or(usual, usize::from)),
    )?;
    let mut command = match &target.emulator {
        Some(emulator) => emulator.command(&target.environment, &target.debugger.program),
        None => Command::new(&target.debugger.program),
    };
    command.envs(
        target
            .environment
            .0
            .iter()
            .filter(|(name, _)| !THEIR_OWN.contains(&name.as_str())),
    );
    if target.emulator.is_none() {
        let ids: Vec<&str> = lease
            .devices
            .iter()
            .map(|device| device.id.as_str())
            .collect();
        command
            .env(&target.pool.variable, ids.join(","))
            .env_remove("HIP_VISIBLE_DEVICES");
    }
    command
        .env(
            "GDBCASES_TIMEOUT_FACTOR",
            app.common.timeout_factor.to_string(),
        )
        .env_remove("DEBUGINFOD_URLS");
    command
        .args(debugger::usual_arguments(&target))
        .arg(&executable.path)
        .args(&options.gdb_arguments);
    // Ctrl-C is the debugger's. We stay, to hold the lease.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())
        .cannot("catch Ctrl-C")?;
    let status = command
        .status()
        .cannot_at("run", &target.debugger.program)?;
    Ok(status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(1))
}
