//! `debug`: builds any HIP program, and gives the user the debugger.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::config::Setup;
use crate::compile::Builder;
use crate::compile::program::Program;
use crate::gdb::session::usual_arguments;
use crate::machine::lease::Lease;
use crate::machine::need::Gpus;
use crate::machine::target::TargetInfo;
use crate::sys::command_error::{CommandError, CommandResult};
use crate::sys::console::complain;
use crate::sys::environment::PLAIN_TERMINAL;
use crate::sys::error::{Error, IoContext};
use crate::sys::text::printable;
use crate::targets;

/// A person's debugger keeps their terminal and their language, and shows them sanitizers' reports.
fn is_their_own(variable: &str) -> bool {
    PLAIN_TERMINAL.iter().any(|(name, _)| *name == variable) || variable.ends_with("SAN_OPTIONS")
}

/// `gpus` is how many to lease, and `arguments` are for the debugger.
pub(crate) fn debug(
    program: &Program,
    setup: &Setup,
    gpus: Option<usize>,
    arguments: &[OsString],
) -> CommandResult {
    let target = setup.open_target()?;
    complain!("Target {}", TargetInfo::of(&target));
    let builder = Builder {
        cache: &setup.cache,
        compiler: &target.compiler,
        steps: targets::backend_of(&target.compiler),
        programs: "".as_ref(),
        flags: &setup.compile_flags,
    };
    let executable = match builder.build(program) {
        Err(error @ Error::Build { .. }) => {
            complain!("error: {}", printable(&error.to_string()));
            return Err(CommandError::Failed);
        }
        built => built?.executable,
    };

    let usual = if target.pool.contended {
        1
    } else {
        target.pool.devices.len()
    };
    let lease = Lease::acquire(&target.pool, Gpus::Exactly(gpus.unwrap_or(usual)))?;
    let mut command = match &target.launcher {
        Some(emulator) => emulator.command(&target.environment, &target.debugger.program),
        None => Command::new(&target.debugger.program),
    };
    let mut environment = target.environment_for(&lease.devices);
    // A person takes as long as they like.
    environment.set_time_limits(setup.limits(None).factor, Duration::ZERO);
    command.envs(environment.0.iter().filter(|(name, _)| !is_their_own(name)));
    let withheld = &target.debugger.withheld_variables;
    for name in target.pool.obeyed_variables.iter().chain(withheld) {
        command.env_remove(name);
    }
    command.env_remove("DEBUGINFOD_URLS");
    command
        .args(usual_arguments(&target.debugger))
        .arg(&executable.path)
        .args(arguments);
    // Ctrl-C is the debugger's. We stay, to hold the lease.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())
        .cannot("catch Ctrl-C")?;
    let status = command
        .status()
        .cannot_at("run", &target.debugger.program)?;
    match status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(0) => Ok(()),
        code => Err(CommandError::DebuggerExited(code.unwrap_or(1))),
    }
}
