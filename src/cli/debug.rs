//! `debug`: builds any HIP program, and gives the user the debugger.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::App;
use super::arguments::DebugOptions;
use crate::compile::Builder;
use crate::compile::program::Program;
use crate::gdb::session::usual_arguments;
use crate::machine::lease::Lease;
use crate::machine::need::Gpus;
use crate::machine::target::TargetInfo;
use crate::sys::environment::PLAIN_TERMINAL;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::printable;
use crate::targets;

/// A person's debugger keeps their terminal and their language, and shows them sanitizers' reports.
fn is_their_own(variable: &str) -> bool {
    PLAIN_TERMINAL.iter().any(|(name, _)| *name == variable) || variable.ends_with("SAN_OPTIONS")
}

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

    let cache = app.cache()?;
    // For `support.h`. It is searched last, so it hides no header of the user's.
    if app.runner.embedded.is_some() || app.common.suite.is_some() {
        program = program.flag(format!("-I{}", app.suite()?.programs.display()));
    }
    let flags = app.compile_flags()?;
    let target = app.open_target(&cache)?;
    eprintln!("Target {}", TargetInfo::of(&target));
    let builder = Builder {
        cache: &cache,
        compiler: &target.compiler,
        steps: targets::backend_of(&target.compiler),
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
    let mut command = match &target.launcher {
        Some(emulator) => emulator.command(&target.environment, &target.debugger.program),
        None => Command::new(&target.debugger.program),
    };
    let mut environment = target.environment_for(&lease.devices);
    // A person takes as long as they like.
    environment.set_time_limits(app.common.timeout_factor, Duration::ZERO);
    command.envs(environment.0.iter().filter(|(name, _)| !is_their_own(name)));
    let withheld = &target.debugger.withheld_variables;
    for name in target.pool.obeyed_variables.iter().chain(withheld) {
        command.env_remove(name);
    }
    command.env_remove("DEBUGINFOD_URLS");
    command
        .args(usual_arguments(&target.debugger))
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
