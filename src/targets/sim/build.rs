//! Builds a HIP program for the CPU: preprocess, rewrite, compile, add gates, link.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{gates, launch_syntax, unpack};
use crate::compile::{BuildJob, BuildRequest};
use crate::error::IoContext;
use crate::targets::Compiler;
use crate::{Error, Result, files};

/// Gates need a frame pointer, nothing below the stack pointer, and rows for whole lines.
const PROGRAM_FLAGS: &[&str] = &[
    "-O0",
    "-g",
    "-gno-column-info",
    "-fno-omit-frame-pointer",
    "-mno-red-zone",
    "-fcf-protection=none",
    "-fstack-clash-protection",
    "-ftls-model=local-exec",
];
const RUNTIME_SOURCES: &[&str] = &[
    "device.cpp",
    "dispatch.cpp",
    "stream.cpp",
    "system.cpp",
    "wave.cpp",
];

pub(super) fn build(compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
    if !request.debug_info {
        return Err(Error::Unsupported(
            "sim needs debug information to keep lanes in step".into(),
        ));
    }
    let files = unpack(job.cache)?;
    let mut assemblies = Vec::new();
    for (number, source) in request.sources.iter().enumerate() {
        let stem = job.scratch.join(number.to_string());
        assemblies.push(translate(
            compiler,
            request,
            source,
            &stem,
            &files.join("include"),
            job,
        )?);
    }
    assemblies.push(files.join("runtime/shared_end.s"));
    let runtime = runtime(compiler, request, &files, job)?;
    let mut link = compiler.command();
    // The runtime comes first: see the end of switch.S.
    link.arg(runtime)
        .args(assemblies)
        .args(["-pthread", "-Wl,--as-needed"])
        .args(&request.link_flags);
    job.run(link.arg("-o").arg(job.output.clone())).map(drop)
}

fn translate(
    compiler: &Compiler,
    request: &BuildRequest,
    source: &Path,
    stem: &Path,
    headers: &Path,
    job: &mut BuildJob,
) -> Result<PathBuf> {
    let [depfile, plain, assembly] = ["d", "ii", "s"].map(|end| stem.with_extension(end));
    let mut preprocess = compiler.command();
    preprocess
        .args(PROGRAM_FLAGS)
        .arg("-I")
        .arg(headers)
        .args(["-E", "-MD", "-MF"])
        .arg(&depfile);
    request
        .add_compile_flags(&mut preprocess)
        .args(["-x", "c++"])
        .arg(source);
    let text = job.run(&mut preprocess).map_err(blame_real_header)?;
    job.depend_on_listed(&depfile)?;
    let text = String::from_utf8_lossy(&text);
    if let Some(header) = text
        .lines()
        .filter(|line| line.starts_with("# 1 "))
        .find_map(real_header)
    {
        return Err(job.failure(format!("error: sim does not have <{header}>")));
    }
    let rewritten = launch_syntax::rewrite(&text).map_err(|message| job.failure(message))?;
    std::fs::write(&plain, rewritten).cannot_at("write", &plain)?;

    let mut compile = compiler.command();
    let code_flags = request.flags.iter().filter(|flag| !flag.starts_with("-I"));
    let text = job.run(
        compile
            .args(PROGRAM_FLAGS)
            .args(code_flags)
            .args(["-S", "-o", "-"])
            .arg(&plain),
    )?;
    files::replace(
        &assembly,
        gates::insert(&String::from_utf8_lossy(&text), headers),
    )?;
    Ok(assembly)
}

/// A header of an installed HIP, which the compiler finds when `sim` has none of that name.
fn real_header(line: &str) -> Option<&str> {
    let start = line
        .find("/include/hip/")
        .filter(|_| !line.contains("/files/include/"))?;
    line[start + "/include/".len()..].split(['"', ':']).next()
}

fn blame_real_header(error: Error) -> Error {
    let Error::Build { program, output } = error else {
        return error;
    };
    let header = output
        .lines()
        .filter_map(real_header)
        .min_by_key(|name| name.len());
    let blame = header.map(|header| format!("error: sim does not have <{header}>"));
    Error::Build {
        program,
        output: blame.unwrap_or(output),
    }
}

/// The runtime as one object file, built once for each compiler.
fn runtime(
    compiler: &Compiler,
    request: &BuildRequest,
    files: &Path,
    job: &BuildJob,
) -> Result<PathBuf> {
    let warnings: Vec<&String> = request
        .flags
        .iter()
        .filter(|flag| flag.starts_with("-W"))
        .collect();
    let key = format!("{}{warnings:?}", compiler.identity);
    let entry = job.cache.entry("runtime.o", &key, |job| {
        let command = || -> Command {
            let mut command = compiler.command();
            command.args([
                "-fno-exceptions",
                "-ftls-model=local-exec",
                "-fcf-protection=none",
            ]);
            command.args(&warnings).arg("-I").arg(files.join("include"));
            command
        };
        let source = |name: &str| files.join("runtime").join(name);
        let [all, code, state] =
            ["all.cpp", "code.o", "state.o"].map(|name| job.scratch.join(name));
        // As one unit it compiles in a third of the time.
        files::replace(
            &all,
            RUNTIME_SOURCES
                .iter()
                .map(|name| format!("#include <{name}>\n"))
                .collect::<String>(),
        )?;
        job.run(
            command()
                .args(["-O1", "-c", "-I"])
                .arg(source(""))
                .arg(all)
                .arg("-o")
                .arg(&code),
        )?;
        job.run(
            command()
                .args(["-g", "-fno-eliminate-unused-debug-types", "-c"])
                .arg(source("state.cpp"))
                .arg("-o")
                .arg(&state),
        )?;
        let mut join = compiler.environment.command(&compiler.program);
        join.args(["-r", "-nostdlib"])
            .args([code, state, source("switch.S")]);
        job.run(join.arg("-o").arg(job.output.clone())).map(drop)
    });
    Ok(entry?.path)
}

/// Of the code that rewrites a program. It can change while the package's version stays, and
/// what it built before must then not come from the cache.
pub(super) fn fingerprint() -> blake3::Hash {
    let steps = concat!(
        include_str!("build.rs"),
        include_str!("gates.rs"),
        include_str!("launch_syntax.rs")
    );
    blake3::hash(steps.as_bytes())
}
