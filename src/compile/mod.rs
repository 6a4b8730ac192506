//! Builds programs, each once.

mod cache;
mod job;
mod libraries;
mod stamp;

pub(crate) use cache::Cache;
pub(crate) use job::BuildJob;
pub(crate) use libraries::missing_library;
pub(crate) use stamp::stamp;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::targets::Compiler;
use crate::{Error, Executable, Program, Result, files};

/// A [`Program`] with its paths resolved. A backend turns it into compiler commands.
#[derive(Clone, Debug)]
pub(crate) struct BuildRequest {
    /// Absolute.
    pub sources: Vec<PathBuf>,
    /// `NAME=VALUE` or `NAME`.
    pub defines: Vec<String>,
    /// For compiling: `--optimization`, the program's own, and its libraries' `-I`.
    pub flags: Vec<String>,
    /// For linking: its libraries' `-L` and `-l`.
    pub link_flags: Vec<String>,
    pub debug_info: bool,
    pub relocatable_device_code: bool,
}

impl BuildRequest {
    pub fn add_compile_flags<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .args(self.defines.iter().map(|define| format!("-D{define}")))
            .args(&self.flags)
    }
}

/// All that decides how the programs of a run are built.
#[derive(Clone, Copy)]
pub(crate) struct Builder<'a> {
    pub cache: &'a Cache,
    pub compiler: &'a Compiler,
    /// Where relative sources lie, and the headers that they share.
    pub programs: &'a Path,
    /// For every program, such as `-O1`.
    pub flags: &'a [String],
}

pub(crate) struct Built {
    pub executable: Executable,
    /// The commands that were run and what they printed. `None` if it came from the cache.
    pub log: Option<String>,
}

impl Builder<'_> {
    /// The executable is named after the first source.
    pub fn build(&self, program: &Program) -> Result<Built> {
        let sources = program
            .sources
            .iter()
            .map(|source| files::absolute(&self.programs.join(source)));
        let is_for_linking = |flag: &String| {
            ["-l", "-L", "-Wl,"]
                .iter()
                .any(|start| flag.starts_with(start))
        };
        let (link_flags, flags) = self
            .flags
            .iter()
            .chain(&program.flags)
            .cloned()
            .partition(is_for_linking);
        let mut request = BuildRequest {
            sources: sources.collect::<Result<_>>()?,
            defines: program.defines.clone(),
            flags,
            link_flags,
            debug_info: program.debug_info,
            relocatable_device_code: program.relocatable_device_code,
        };
        self.compiler.backend().check_flags(&request.flags)?;
        let name = program.name();
        if let Some(missing) = request.sources.iter().find(|source| !source.is_file()) {
            let output = format!("there is no file {}", missing.display());
            return Err(Error::Build {
                program: name,
                output,
            });
        }
        for &library in &program.libraries {
            libraries::add(library, &mut request, self.compiler, self.cache)?;
        }

        let Compiler {
            target,
            identity,
            flags,
            ..
        } = self.compiler;
        let key = format!("{target}\0{identity}\0{flags:?}\0{request:?}");
        let entry = self.cache.entry(&name, &key, |job| {
            job.dependencies.extend(request.sources.iter().cloned());
            self.compiler.backend().build(self.compiler, &request, job)
        })?;
        Ok(Built {
            executable: Executable {
                path: entry.path,
                sources: request.sources,
            },
            log: entry.log,
        })
    }
}
