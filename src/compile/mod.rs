//! Builds programs, each once.

pub(crate) mod mpi;
pub(crate) mod program;
pub(crate) mod sources;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::compile::program::{Executable, Library, Program};
use crate::machine::need::Need;
use crate::machine::target::Compiler;
use crate::sys::cache::{BuildJob, Cache, stamp};
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;

/// A [`Program`] with its paths resolved. A backend turns it into compiler commands.
#[derive(Clone, Debug)]
pub(crate) struct BuildRequest {
    /// Absolute.
    pub sources: Vec<PathBuf>,
    /// `NAME=VALUE` or `NAME`.
    pub defines: Vec<String>,
    /// For compiling and for linking: `--optimization`, the program's own, and its libraries'.
    pub flags: Vec<String>,
    /// For linking alone, after the objects: `-L`, `-l`, `-Wl,`, `-pie` and `-no-pie`.
    pub link_flags: Vec<String>,
    pub debug_info: bool,
    pub relocatable_device_code: bool,
    /// Device code alone, which is not linked.
    pub code_object: bool,
}

impl BuildRequest {
    pub fn add_compile_flags<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .args(self.defines.iter().map(|define| format!("-D{define}")))
            .args(&self.flags)
    }

    /// The static libraries that it may link, whose code ends up in the executable.
    fn archives(&self) -> Vec<PathBuf> {
        let values = |option: &'static str| {
            let flags = self.link_flags.iter();
            flags.filter_map(move |flag| flag.strip_prefix(option))
        };
        let mut archives = Vec::new();
        for folder in values("-L") {
            archives
                .extend(values("-l").map(|name| Path::new(folder).join(format!("lib{name}.a"))));
        }
        archives.retain(|archive| archive.is_file());
        archives
    }
}

/// What building against a library adds to a request.
pub(crate) struct LibraryFlags {
    pub compile: Vec<String>,
    pub link: Vec<String>,
}

/// Makes the compiler's one product the job's output.
pub(crate) fn deliver_code_object(compiled: &[PathBuf], job: &BuildJob) -> Result<()> {
    match compiled {
        [object] => std::fs::rename(object, &job.output).cannot_at("move", object),
        _ => Err(job.failure("a code object is built from one source".into())),
    }
}

pub(crate) const NO_ROCSHMEM: &str = "rocSHMEM needs an AMD GPU";

/// How one target turns a request into compiler commands.
pub(crate) trait BuildSteps: Sync {
    /// Refuses compiler flags that the target cannot honour.
    fn check_flags(&self, _flags: &[String]) -> Result<()> {
        Ok(())
    }

    /// Why the programs of a case that has this need cannot even be compiled.
    fn cannot_build_for(&self, _need: Need) -> Option<&'static str> {
        None
    }

    /// One that is not installed is an `Error::Unsupported`.
    fn library(&self, library: Library, compiler: &Compiler) -> Result<LibraryFlags> {
        match library {
            Library::Mpi => mpi::flags(compiler),
            Library::RocShmem => Err(Error::Unsupported(NO_ROCSHMEM.into())),
        }
    }

    /// Writes `job.output`. Called on a cache miss only.
    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()>;
}

/// All that decides how the programs of a run are built.
#[derive(Clone, Copy)]
pub(crate) struct Builder<'a> {
    pub cache: &'a Cache,
    pub compiler: &'a Compiler,
    pub steps: &'a dyn BuildSteps,
    /// Where relative sources lie, and the headers that they share.
    pub programs: &'a Path,
    /// For every program, such as `-O1`.
    pub flags: &'a [String],
}

pub(crate) struct BuiltProgram {
    pub executable: Executable,
    /// The commands that were run and what they printed. `None` if it came from the cache.
    pub log: Option<String>,
}

impl Builder<'_> {
    /// The executable is named after the first source.
    pub fn build(&self, program: &Program) -> Result<BuiltProgram> {
        self.build_within(program, None)
    }

    /// With a limit for each run of the compiler.
    pub fn build_within(&self, program: &Program, limit: Option<Duration>) -> Result<BuiltProgram> {
        let request = self.request(program)?;
        let mut host_compiler = None;
        if program.host_only {
            let missing = || Error::Unsupported("there is no g++ or clang++; pass --cxx".into());
            host_compiler = Some(self.compiler.host_program.as_ref().ok_or_else(missing)?);
        }
        let Compiler {
            target,
            identity,
            flags,
            environment,
            ..
        } = self.compiler;
        let key = [
            target,
            identity,
            &format!("{flags:?}"),
            &environment.settings(),
            &format!("{:?}", host_compiler.map(|file| stamp(file).ok())),
            &format!("{request:?}"),
            // The steps can change while the package's version stays.
            include_str!("mod.rs"),
        ];
        let entry = self.cache.entry(&program.name(), &key.join("\0"), |job| {
            job.limit = limit;
            job.dependencies.extend(request.sources.iter().cloned());
            for archive in request.archives() {
                job.dependencies.insert(files::absolute(&archive)?);
            }
            match host_compiler {
                Some(host_compiler) => self.build_for_host(host_compiler, &request, job),
                None => self.steps.build(self.compiler, &request, job),
            }
        })?;
        Ok(BuiltProgram {
            executable: Executable {
                path: entry.path,
                sources: request.sources,
            },
            log: entry.log,
        })
    }

    fn request(&self, program: &Program) -> Result<BuildRequest> {
        let sources = program
            .sources
            .iter()
            .map(|source| files::absolute(&self.programs.join(source)));
        let is_for_linking = |flag: &String| {
            ["-l", "-L", "-Wl,", "-pie", "-no-pie"]
                .iter()
                .any(|start| flag.starts_with(start))
        };
        let own_flags = program
            .flags
            .iter()
            .map(|flag| match flag.strip_prefix("-I") {
                Some(folder) if !folder.is_empty() => {
                    format!("-I{}", self.programs.join(folder).display())
                }
                _ => flag.clone(),
            });
        let (link_flags, flags) = self
            .flags
            .iter()
            .cloned()
            .chain(own_flags)
            .partition(is_for_linking);
        let mut request = BuildRequest {
            sources: sources.collect::<Result<_>>()?,
            defines: program.defines.clone(),
            flags,
            link_flags,
            debug_info: program.debug_info,
            relocatable_device_code: program.relocatable_device_code,
            code_object: program.code_object,
        };
        // The flags of a run were checked at its start, so these are the program's own.
        let checked = self.steps.check_flags(&request.flags);
        checked.map_err(|why| Error::Unsupported(why.to_string()))?;
        if let Some(missing) = request.sources.iter().find(|source| !source.is_file()) {
            let output = format!("there is no file {}", missing.display());
            return Err(Error::Build {
                program: program.name(),
                output,
            });
        }
        for &library in &program.libraries {
            let added = self.steps.library(library, self.compiler)?;
            request.flags.extend(added.compile);
            request.link_flags.extend(added.link);
        }
        Ok(request)
    }

    fn build_for_host(
        &self,
        program: &Path,
        request: &BuildRequest,
        job: &mut BuildJob,
    ) -> Result<()> {
        let command = || {
            let mut command = self.compiler.environment.command(program);
            command.args(["-std=gnu++17", "-fdiagnostics-color=never", "-pthread"]);
            command.args(request.debug_info.then_some("-g"));
            request.add_compile_flags(&mut command);
            command
        };
        let objects = job.compile_each(&request.sources, |source| {
            let mut command = command();
            command.args(["-c", "-x", "c++"]).arg(source);
            command
        })?;
        let mut link = command();
        link.args(objects).args(&request.link_flags);
        job.run(link.arg("-o").arg(job.output.clone())).map(drop)
    }
}
