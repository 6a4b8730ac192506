//! What every backend asks of its compiler, its debugger and its devices.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Compiler, DebuggerTool, Device, Environment};
use crate::compile::{Builder, Cache, stamp};
use crate::error::IoContext;
use crate::system::{self, Watched};
use crate::text::command_line;
use crate::{Error, Program, Result, files};

const PROBE_LIMIT: Duration = Duration::from_secs(120);

/// The program that `origin` (a flag or a variable) names, by its path or on `PATH`.
pub(super) fn named(environment: &Environment, name: &Path, origin: &str) -> Result<PathBuf> {
    let missing = || {
        Error::Setup(format!(
            "{origin} names {}, which is not an executable file",
            name.display()
        ))
    };
    files::absolute(&environment.find(name).ok_or_else(missing)?)
}

/// All that a short command prints. It must succeed, and in bounded time.
pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let line = command_line(command);
    let mut file = tempfile::tempfile().cannot("create a temporary file")?;
    let copy = || file.try_clone().cannot("share a temporary file");
    let mut child = command
        .stdin(Stdio::null())
        .stdout(copy()?)
        .stderr(copy()?)
        .spawn()
        .cannot(format!("run {line}"))?;
    if !Watched::new(child.id())?.wait_until(Instant::now() + PROBE_LIMIT) {
        system::kill_tree(child.id());
    }
    let status = child.wait().cannot(format!("wait for {line}"))?;
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .cannot("read a temporary file")?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    if status.success() {
        Ok(text)
    } else {
        Err(Error::Setup(format!(
            "{line} failed ({status}):\n{}",
            text.trim_end()
        )))
    }
}

/// Changes when the compiler does, or the clang behind a wrapper such as `hipcc`.
pub(super) fn compiler_identity(
    program: &Path,
    environment: &Environment,
    cache: &Cache,
) -> Result<String> {
    let question = format!("version with {:?}", environment.get("PATH"));
    let version: String = cache.probe(program, &question, || {
        output_of(environment.command(program).arg("--version"))
    })?;
    let behind = version
        .lines()
        .filter_map(|line| Some(Path::new(line.strip_prefix("InstalledDir: ")?).join("clang")));
    let stamps: Vec<_> = behind
        .chain([program.into()])
        .map(|file| stamp(&file).ok())
        .collect();
    Ok(format!("{version}{stamps:?}"))
}

#[derive(Serialize, Deserialize)]
pub(super) struct FoundDebugger {
    pub tool: DebuggerTool,
    /// Whether it knows ROCgdb's `info lanes`.
    pub has_lanes: bool,
}

/// Starts the debugger once, to learn what it is.
pub(super) fn debugger(
    program: PathBuf,
    environment: &Environment,
    cache: &Cache,
) -> Result<FoundDebugger> {
    // A debugger in its build tree finds its Python modules only when told.
    let real = program.canonicalize().cannot_at("locate", &program)?;
    let data = Some(real.with_file_name("data-directory")).filter(|folder| folder.is_dir());
    let arguments: Vec<String> = data
        .iter()
        .flat_map(|folder| ["-data-directory".into(), folder.to_string_lossy().into()])
        .collect();
    let ask = || {
        let questions = [
            "show version",
            "python import gdb.printing; print('has', 'Python')",
            "help info lanes",
            "echo started\\n",
        ];
        let mut command = environment.command(&program);
        command
            .args(["-nx", "-batch"])
            .args(&arguments)
            .args(questions.iter().flat_map(|question| ["-ex", question]));
        let text = output_of(&mut command)?;
        let version = text.lines().find(|line| {
            line.to_lowercase().contains("gdb") && line.contains(|c: char| c.is_ascii_digit())
        });
        let version = version.filter(|_| text.contains("started\n"));
        let version = version.ok_or_else(|| {
            Error::Setup(format!(
                "{} does not answer as a gdb does:\n{text}",
                program.display()
            ))
        })?;
        let tool = DebuggerTool {
            program: program.clone(),
            arguments: arguments.clone(),
            version: version.into(),
            has_python: text.contains("has Python"),
        };
        Ok(FoundDebugger {
            tool,
            has_lanes: !text.contains("Undefined info command"),
        })
    };
    // A launcher script stays the same while the debugger behind it is rebuilt.
    let mut start = [0; 2];
    let is_script = std::fs::File::open(&program)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && &start == b"#!";
    if is_script {
        ask()
    } else {
        cache.probe(
            &program,
            &format!("{arguments:?}{:?}", environment.get("LD_LIBRARY_PATH")),
            ask,
        )
    }
}

/// Builds the program that lists the visible GPUs.
pub(super) fn device_lister(compiler: &Compiler, cache: &Cache) -> Result<PathBuf> {
    let text = include_str!("list_devices.cpp");
    let source = cache
        .entry("list-devices.cpp", text, |job| {
            files::replace(&job.output, text)
        })?
        .path;
    let builder = Builder {
        cache,
        compiler,
        programs: Path::new(""),
        flags: &[],
    };
    Ok(builder.build(&Program::new(source))?.executable.path)
}

/// Runs the lister. `visible` is the user's value of the variable that selects devices.
pub(super) fn list_devices(lister: &mut Command, visible: Option<&str>) -> Result<Vec<Device>> {
    let text =
        output_of(lister).map_err(|error| Error::Setup(format!("no usable GPU: {error}")))?;
    let rows = text
        .lines()
        .filter_map(|line| line.strip_prefix("device\t"));
    let devices = rows.enumerate().map(|(index, row)| {
        let [place, architecture, wave_size, atomics, name] =
            row.splitn(5, '\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Device {
            id: visible.map_or(Some(index.to_string()), |ids| {
                Some(ids.split(',').nth(index)?.trim().into())
            })?,
            lock_name: place.into(),
            name: name.into(),
            architecture: architecture.split(':').next()?.into(),
            wave_size: wave_size.parse().ok()?,
            host_native_atomics: atomics == "1",
        })
    });
    let devices = devices
        .collect::<Option<Vec<_>>>()
        .filter(|devices| !devices.is_empty());
    devices.ok_or_else(|| {
        Error::Setup(format!(
            "no usable GPU: the runtime lists none\n{}",
            text.trim_end()
        ))
    })
}

/// The devices at the positions that `variable` lists.
pub(super) fn narrow(devices: Vec<Device>, variable: &str, list: &str) -> Result<Vec<Device>> {
    let mut chosen: Vec<Device> = Vec::new();
    for position in list.split(',') {
        let device = position
            .trim()
            .parse()
            .ok()
            .and_then(|position: usize| devices.get(position));
        let device = device.ok_or_else(|| {
            Error::Setup(format!(
                "{variable}={list} names a GPU that is not among the {} here",
                devices.len()
            ))
        })?;
        if !chosen.contains(device) {
            chosen.push(device.clone());
        }
    }
    Ok(chosen)
}
