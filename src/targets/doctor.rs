//! `doctor`: what this machine has for each target.

use crate::sys::cache::Cache;
use crate::sys::command_error::{CommandError, CommandResult};
use crate::sys::console::say;
use crate::sys::system;
use crate::sys::text::{indent, printable};
use crate::targets;
use crate::targets::{BACKENDS, Backend, TargetOptions};

fn row(label: &str, text: &str) {
    say!(
        "  {label:<10}{}",
        indent(&printable(text), &" ".repeat(12)).trim()
    );
}

pub(crate) fn doctor(given: &TargetOptions, cache: &Cache) -> CommandResult {
    let (chosen, why) = targets::choose(given, cache)?;
    let why_no_tracing = system::why_no_tracing();
    let mut is_ready = false;
    for &backend in BACKENDS {
        // The options that were given are for the chosen target.
        let is_chosen = backend.name() == chosen.name();
        let options = if is_chosen {
            given.clone()
        } else {
            given.for_another_target()
        };
        is_ready |= examine(backend, &options, cache, why_no_tracing.as_deref()) && is_chosen;
    }

    say!("this machine");
    row(
        "ptrace",
        &match (why_no_tracing, system::ptrace_scope()) {
            (Some(why), _) => format!("nothing can be tested, since {why}"),
            (None, Some(1)) => {
                "Yama allows attaching to the cases' programs; `hang` on other programs needs root"
                    .into()
            }
            _ => "debugging and attaching are allowed".into(),
        },
    );
    row(
        "cores",
        &system::why_no_cores().map_or("written to the program's folder".into(), |why| {
            format!("cases that need one are UNSUPPORTED: {why}")
        }),
    );
    row("cache", &cache.folder().to_string_lossy());
    let verb = if given.target == "auto" {
        "auto picks"
    } else {
        "The target is"
    };
    say!(
        "\n{verb} {}: {}. It is {}.",
        chosen.name(),
        printable(&why),
        if is_ready { "ready" } else { "not ready" }
    );
    is_ready.then_some(()).ok_or(CommandError::NothingTested)
}

/// Whether cases can run on it.
fn examine(
    backend: &dyn Backend,
    options: &TargetOptions,
    cache: &Cache,
    why_no_tracing: Option<&str>,
) -> bool {
    let opened = backend.open(options, cache);
    let is_ready = opened
        .as_ref()
        .is_ok_and(|target| target.pool.why_empty.is_none() && why_no_tracing.is_none());
    let state = if is_ready { "ready" } else { "not ready" };
    say!("{}: {state}", backend.name());
    match &opened {
        Ok(target) => {
            row(
                "debugger",
                &format!(
                    "{}: {}",
                    target.debugger.program.display(),
                    target.debugger.version
                ),
            );
            row(
                "Python",
                if target.debugger.has_python {
                    "yes"
                } else {
                    "no; cases that need it are UNSUPPORTED"
                },
            );
            row(
                "compiler",
                &format!(
                    "{}: {}",
                    target.compiler.program.display(),
                    target.compiler.identity.lines().next().unwrap_or("")
                ),
            );
            for device in &target.pool.devices {
                row(
                    "device",
                    &format!(
                        "{}: {}, {}, wave size {}",
                        device.id, device.name, device.architecture, device.wave_size
                    ),
                );
            }
            for note in &target.notes {
                row("note", note);
            }
            if why_no_tracing.is_some() {
                row("missing", "the right to use ptrace; see below");
            }
        }
        Err(error) => {
            row("missing", &error.to_string());
            // Building needs no GPU, as long as an architecture is named.
            match backend.compiler(&backend.without_gpu(options), cache) {
                Ok(compiler) => row(
                    "compiler",
                    &format!("{}, so `build` works", compiler.program.display()),
                ),
                Err(other) if other.to_string() != error.to_string() => {
                    row("missing", &other.to_string())
                }
                Err(_) => {}
            }
        }
    }
    is_ready
}
