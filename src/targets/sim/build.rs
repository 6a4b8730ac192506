//! Builds a HIP program for the CPU: preprocess, rewrite, compile, add gates, link.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{gates, launch_syntax, missing, unpack};
use crate::compile::BuildRequest;
use crate::machine::target::Compiler;
use crate::sys::cache::BuildJob;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;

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

/// The header that a source is given before its first line.
#[derive(Clone, Copy)]
enum SimPrelude {
    Qualifiers,
    /// See `include/hipsim/standard_headers.h`.
    StandardHeaders,
}

impl SimPrelude {
    fn header(self) -> &'static str {
        match self {
            Self::Qualifiers => "hipsim/qualifiers.h",
            Self::StandardHeaders => "hipsim/standard_headers.h",
        }
    }
}

/// Turns the sources of one program into assembly.
struct SimTranslator<'a> {
    compiler: &'a Compiler,
    request: &'a BuildRequest,
    headers: &'a Path,
}

pub(super) fn build(compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
    let no_lines =
        || Error::Unsupported("sim needs debug information to keep lanes in step".into());
    if !request.debug_info {
        return Err(no_lines());
    }
    let files = unpack(job.cache)?;
    let headers = files.join("include");
    let translator = SimTranslator {
        compiler,
        request,
        headers: &headers,
    };
    let mut assemblies = Vec::new();
    let mut has_lines = false;
    for (number, source) in request.sources.iter().enumerate() {
        let path = job.scratch.join(format!("{number}.s"));
        let assembly = translator
            .translate(source, &path, job)
            .map_err(missing::explain)?;
        // Many flags turn debug information off, and a later one can turn it on again.
        has_lines |= assembly.contains("\t.loc");
        files::replace(&path, gates::insert(&assembly, &headers))?;
        assemblies.push(path);
    }
    if !has_lines {
        return Err(no_lines());
    }
    assemblies.push(files.join("runtime/shared_end.s"));
    let runtime = runtime(compiler, request, &files, job)?;
    let mut link = compiler.command();
    // The runtime comes first: see the end of switch.S.
    link.args(&request.flags)
        .arg(runtime)
        .args(assemblies)
        .args(["-pthread", "-Wl,--as-needed"])
        .args(&request.link_flags);
    link.arg("-o").arg(&job.output);
    job.run(&mut link).map(drop).map_err(missing::explain)
}

impl SimTranslator<'_> {
    /// The temporary files are `stem` with other extensions.
    fn translate(&self, source: &Path, stem: &Path, job: &mut BuildJob) -> Result<String> {
        let plain = self.preprocess(source, SimPrelude::Qualifiers, stem, job)?;
        match self.compile(&plain, job) {
            Err(Error::Build { .. }) => {
                let plain = self.preprocess(source, SimPrelude::StandardHeaders, stem, job)?;
                self.compile(&plain, job)
            }
            result => result,
        }
    }

    /// Writes the source as plain C++, and says where.
    fn preprocess(
        &self,
        source: &Path,
        prelude: SimPrelude,
        stem: &Path,
        job: &mut BuildJob,
    ) -> Result<PathBuf> {
        let depfile = stem.with_extension("d");
        let mut command = self.compiler.command();
        command.args(PROGRAM_FLAGS).arg("-I").arg(self.headers);
        command
            .arg("-include")
            .arg(self.headers.join(prelude.header()));
        command.args(["-E", "-MD", "-MF"]).arg(&depfile);
        self.request.add_compile_flags(&mut command);
        command.args(["-x", "c++"]).arg(source);
        let text = job.run(&mut command).map_err(missing::blame_real_header)?;
        job.depend_on_listed(&depfile)?;

        let text = String::from_utf8_lossy(&text);
        let mut file_starts = text.lines().filter(|line| line.starts_with("# 1 "));
        if let Some(header) = file_starts.find_map(missing::real_header) {
            return Err(job.failure(missing::message(&format!("<{header}>"))));
        }
        let rewritten = launch_syntax::rewrite(&text).map_err(|message| job.failure(message))?;
        let plain = stem.with_extension("ii");
        std::fs::write(&plain, rewritten).cannot_at("write", &plain)?;
        Ok(plain)
    }

    fn compile(&self, plain: &Path, job: &mut BuildJob) -> Result<String> {
        let flags = self.request.flags.iter();
        let mut command = self.compiler.command();
        command.args(PROGRAM_FLAGS);
        command.args(flags.filter(|flag| !flag.starts_with("-I")));
        let assembly = job.run(command.args(["-S", "-o", "-"]).arg(plain))?;
        Ok(String::from_utf8_lossy(&assembly).into_owned())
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
        let [code, state] = ["code.o", "state.o"].map(|name| job.scratch.join(name));
        job.run(
            command()
                .args(["-O1", "-c"])
                .arg(source("all.cpp"))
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
