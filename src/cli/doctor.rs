//! `doctor`: what this machine has for each target.

use super::{App, say};
use crate::compile::Cache;
use crate::targets::{self, BACKENDS, Backend, TargetOptions};
use crate::text::{indent, printable};
use crate::{Result, system};

fn row(label: &str, text: &str) {
    say!(
        "  {label:<10}{}",
        indent(&printable(text), &" ".repeat(12)).trim()
    );
}

pub(super) fn doctor(app: &App) -> Result<u8> {
    let cache = app.cache()?;
    let (chosen, why) = targets::choose(&app.target, &cache)?;
    let mut is_ready = false;
    for &backend in BACKENDS {
        // The options that were given are for the chosen target.
        let is_chosen = backend.name() == chosen.name();
        let options = if is_chosen {
            app.target.clone()
        } else {
            TargetOptions::default()
        };
        is_ready |= examine(backend, &options, &cache) && is_chosen;
    }

    say!("this machine");
    row(
        "ptrace",
        &match (system::why_no_attaching(), system::ptrace_scope()) {
            (Some(why), _) => format!(
                "cases that attach are UNSUPPORTED, since {why}\nfix: sudo sysctl kernel.yama.ptrace_scope=1"
            ),
            (None, Some(1)) => {
                "Yama allows attaching to the cases' programs; `hang` on other programs needs root"
                    .into()
            }
            _ => "attaching is allowed".into(),
        },
    );
    row(
        "cores",
        &system::why_no_cores().map_or("written to the program's folder".into(), |why| {
            format!("cases that need one are UNSUPPORTED: {why}")
        }),
    );
    row("cache", &cache.folder().to_string_lossy());
    let verb = if app.target.target == "auto" {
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
    Ok(if is_ready { 0 } else { 2 })
}

/// Whether cases can run on it.
fn examine(backend: &dyn Backend, options: &TargetOptions, cache: &Cache) -> bool {
    let opened = backend.open(options, cache);
    say!(
        "{}: {}",
        backend.name(),
        if opened.is_ok() { "ready" } else { "not ready" }
    );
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
    opened.is_ok()
}
