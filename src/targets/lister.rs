//! Asks a GPU runtime which devices it offers, through a small HIP program.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::TargetOptions;
use crate::compile::Builder;
use crate::compile::program::Program;
use crate::machine::target::{Compiler, Device};
use crate::sys::cache::Cache;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::timed_command;

/// A GPU as the runtime lists it. Its lock is named after its place on the bus.
#[derive(Clone, Debug)]
pub(super) struct ListedGpu {
    pub device: Device,
    /// Such as `GPU-0123456789abcdef`. Many desktop GPUs have none.
    pub uuid: Option<String>,
    /// The ids of the GPUs whose memory it can reach.
    pub peers: Vec<String>,
}

pub(super) fn build(
    compiler: &Compiler,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<PathBuf> {
    let text = include_str!("list_devices.cpp");
    let source = cache.entry("list-devices.cpp", text, |job| {
        files::replace(&job.output, text)
    })?;
    let builder = Builder {
        cache,
        compiler,
        steps: super::backend_of(compiler),
        programs: Path::new(""),
        flags: &[],
    };
    let built = builder.build_within(&Program::new(source.path), Some(options.probe_limit()))?;
    Ok(built.executable.path)
}

/// Runs the lister. `selection` is its value of the variable that leases set, if it has one.
pub(super) fn list(
    lister: &mut Command,
    selection: Option<&str>,
    options: &TargetOptions,
) -> Result<Vec<ListedGpu>> {
    // The error becomes the remark of every case that needs a GPU, and a remark is one line.
    let unusable = |why: String| {
        let words: Vec<&str> = why.split_whitespace().collect();
        Error::Setup(format!("no usable GPU: {}", words.join(" ")))
    };
    let output = timed_command::run(lister, options.probe_limit())
        .map_err(|error| unusable(error.to_string()))?;
    if !output.status.success() {
        let printed = timed_command::excerpt(&output.stdout, &output.stderr);
        let status = output.status;
        return Err(unusable(format!(
            "asking the runtime failed ({status}){printed}"
        )));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let printed = || timed_command::excerpt(text.as_bytes(), &[]);
    match parse(&text, selection) {
        Some(gpus) if gpus.is_empty() => {
            Err(unusable(format!("the runtime lists none{}", printed())))
        }
        Some(gpus) => Ok(gpus),
        None => Err(unusable(format!(
            "cannot read the runtime's list{}",
            printed()
        ))),
    }
}

fn parse(text: &str, selection: Option<&str>) -> Option<Vec<ListedGpu>> {
    // A runtime lists the selected devices in the order given, and stops at one that it lacks.
    let id_at = |position: usize| match selection {
        Some(ids) => Some(ids.split(',').nth(position)?.trim().to_owned()),
        None => Some(position.to_string()),
    };
    let mut gpus: Vec<ListedGpu> = Vec::new();
    for line in text.lines() {
        match line.split_once('\t') {
            Some(("device", row)) => gpus.push(ListedGpu {
                device: device(row, id_at(gpus.len())?)?,
                uuid: None,
                peers: Vec::new(),
            }),
            Some(("uuid", digits)) => gpus.last_mut()?.uuid = Some(format!("GPU-{digits}")),
            Some(("peer", position)) => gpus.last_mut()?.peers.push(id_at(position.parse().ok()?)?),
            _ => {}
        }
    }
    Some(gpus)
}

fn device(row: &str, id: String) -> Option<Device> {
    let cells: Vec<&str> = row.splitn(5, '\t').collect();
    let [place, architecture, wave_size, atomics, name] = cells[..] else {
        return None;
    };
    let mut architecture = architecture.split(':').map(String::from);
    Some(Device {
        id,
        lock_name: place.into(),
        name: name.into(),
        architecture: architecture.next()?,
        features: architecture.collect(),
        wave_size: wave_size.parse().ok()?,
        host_native_atomics: atomics == "1",
    })
}
