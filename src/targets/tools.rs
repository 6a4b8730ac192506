//! What every backend asks of its compiler and its debugger.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::TargetOptions;
use crate::machine::target::DebuggerTool;
use crate::sys::cache::{Cache, stamp};
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::limits::Limits;
use crate::sys::timed_command;

/// For a question to a tool, before `--timeout-factor`.
pub(super) const PROBE_LIMIT: Duration = Duration::from_secs(120);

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

/// The standard output of a short command. It must succeed, and in bounded time.
pub(crate) fn output_of(command: &mut Command, limits: &Limits) -> Result<String> {
    timed_command::answer(command, limits.scale(PROBE_LIMIT))
}

/// The C++ compiler that `--cxx` names, or else the machine's.
pub(super) fn host_compiler(options: &TargetOptions, environment: &Environment) -> Result<PathBuf> {
    if let Some(name) = options.cxx() {
        return named(environment, name, "--cxx or GDBCASES_CXX");
    }
    let found = environment
        .find("g++")
        .or_else(|| environment.find("clang++"));
    found.ok_or_else(|| {
        Error::Setup(
            "there is no g++ or clang++; install one with: sudo apt-get install g++".into(),
        )
    })
}

/// Changes when the compiler does, the clang behind a wrapper such as `hipcc`, or binutils.
pub(super) fn compiler_identity(
    program: &Path,
    environment: &Environment,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<String> {
    let question = format!(
        "standard output of --version with {:?} and {}",
        environment.get("PATH"),
        environment.settings()
    );
    let version: String = cache.probe(program, &question, || {
        let mut command = environment.command(program);
        timed_command::answer(command.arg("--version"), options.probe_limit())
    })?;
    let behind = version
        .lines()
        .filter_map(|line| Some(Path::new(line.strip_prefix("InstalledDir: ")?).join("clang")));
    let binutils = ["as", "ld"].map(|name| environment.find(name));
    let stamps: Vec<_> = behind
        .chain([program.into()])
        .chain(binutils.into_iter().flatten())
        .map(|file| stamp(&file).ok())
        .collect();
    Ok(format!("{version}{stamps:?}"))
}

/// Starts the debugger once, to learn what it is, and which of its commands begin with one of
/// `beginnings`.
pub(super) fn debugger(
    program: PathBuf,
    beginnings: &[&str],
    environment: &Environment,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<DebuggerTool> {
    // A debugger in its build tree finds its Python modules only when told.
    let real = program.canonicalize().cannot_at("locate", &program)?;
    let data = real.with_file_name("data-directory");
    let mut arguments = Vec::new();
    if data.is_dir() {
        arguments = vec!["-data-directory".into(), data.to_string_lossy().into()];
    }
    let ask = || question(&program, &arguments, beginnings, environment, options);
    if is_launcher_script(&program) {
        return ask();
    }
    let circumstances = format!("{arguments:?}{beginnings:?}{}", surroundings(environment));
    cache.probe(&program, &circumstances, ask)
}

/// The variables, and the folders on `LD_LIBRARY_PATH`, which can change a debugger's answers while
/// its file stays the same.
pub(super) fn surroundings(environment: &Environment) -> String {
    let libraries: Vec<_> = environment
        .folders("LD_LIBRARY_PATH")
        .map(|folder| (stamp(&folder).ok(), folder))
        .collect();
    format!("{libraries:?}{}", environment.settings())
}

/// A script stays the same while the debugger behind it is rebuilt, so its answers are not kept.
pub(super) fn is_launcher_script(program: &Path) -> bool {
    let mut start = [0; 2];
    let read = std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && &start == b"#!"
}

fn question(
    program: &Path,
    arguments: &[String],
    beginnings: &[&str],
    environment: &Environment,
    options: &TargetOptions,
) -> Result<DebuggerTool> {
    // A launcher may print around the debugger, so only what lies between these is its answer.
    let start = "<answers>";
    let end = "</answers>";
    let mut questions = vec![
        format!("echo \\n{start}\\n"),
        "show version".into(),
        "python import gdb.printing; print('has', 'Python')".into(),
    ];
    questions.extend(beginnings.iter().map(|text| format!("complete {text}")));
    questions.push(format!("echo {end}\\n"));
    let mut command = environment.command(program);
    command.args(["-nx", "-batch"]).args(arguments);
    for question in &questions {
        command.args(["-ex", question]);
    }
    let output = timed_command::run(&mut command, options.probe_limit())?;
    let is_no_gdb = || {
        Error::Setup(format!(
            "{} ({}) does not answer as a gdb does{}",
            program.display(),
            output.status,
            timed_command::excerpt(&output.stdout, &output.stderr)
        ))
    };
    let printed = String::from_utf8_lossy(&output.stdout);
    let (_, rest) = printed.rsplit_once(start).ok_or_else(is_no_gdb)?;
    let (answers, _) = rest.split_once(end).ok_or_else(is_no_gdb)?;
    let version = answers.lines().find(|line| {
        line.to_lowercase().contains("gdb") && line.contains(|c: char| c.is_ascii_digit())
    });
    let is_completion = |line: &&str| beginnings.iter().any(|text| line.starts_with(text));
    Ok(DebuggerTool {
        program: program.into(),
        arguments: arguments.into(),
        version: version.ok_or_else(is_no_gdb)?.into(),
        has_python: answers.lines().any(|line| line == "has Python"),
        withheld_variables: Vec::new(),
        is_upstream: false,
        commands: answers
            .lines()
            .filter(is_completion)
            .map(|line| line.trim_end().into())
            .collect(),
    })
}

/// The devices at the positions that `variable` lists.
pub(super) fn narrow<T: Clone>(devices: Vec<T>, variable: &str, list: &str) -> Result<Vec<T>> {
    let mut positions: Vec<usize> = Vec::new();
    for entry in list.split(',') {
        let position = entry.trim().parse().ok();
        let position = position.filter(|&position| position < devices.len());
        let position = position.ok_or_else(|| {
            Error::Setup(format!(
                "{variable}={list} names a GPU that is not among the {} here",
                devices.len()
            ))
        })?;
        if !positions.contains(&position) {
            positions.push(position);
        }
    }
    Ok(positions.iter().map(|&at| devices[at].clone()).collect())
}
