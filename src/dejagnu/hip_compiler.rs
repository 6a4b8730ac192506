//! The testsuite's HIP builds, made through our cache.
//!
//! The testsuite is given a script in the compiler's place. It asks us to build, and runs the real
//! compiler itself when we decline.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::cached_build::{CompilerCall, is_probe, lasting_copy};
use super::requests::RequestPipes;
use crate::compile::Builder;
use crate::compile::program::Program;
use crate::results::event::CaseEvent;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::{quote, re};

/// Comes before the reason why a simulated target cannot build a program.
pub(super) const CANNOT_BUILD: &str = "this target cannot build it: ";
const MESSAGES: &str = "compiler-messages";

/// The script that stands in for `compiler`.
pub(super) fn stand_in(compiler: &Path, requests: &RequestPipes, folder: &Path) -> String {
    format!(
        "set -- {compiler} \"$@\"\n\
         printf '%s\\0' \"$@\" >{call}\n\
         printf 'compile\\037%s\\n' $$ >{requests}\n\
         read -r answer <{answers}\n\
         [ \"$answer\" = declined ] && exec \"$@\"\n\
         cat {messages} >&2\n\
         [ \"$answer\" = built ]",
        compiler = quote(compiler),
        call = quote(folder.join("compiler-call")),
        requests = requests.request_path(),
        answers = requests.answer_path(),
        messages = quote(folder.join(MESSAGES)),
    )
}

/// Unlinks an older output, which may be running or have other names. A folder, or `/dev/null`, stays.
fn make_way_for(output: &Path) -> Result<()> {
    // `/dev/stdout` is a link, which can lead to a plain file.
    if output.is_file() && output.parent() != Some(Path::new("/dev")) {
        fs::remove_file(output).cannot_at("remove", output)?;
    }
    Ok(())
}

/// What a build came to.
enum BuildAnswer {
    /// The script is to run the real compiler.
    Declined,
    Made {
        messages: String,
        cached: bool,
    },
    /// A simulated target has noted a source, and will build it at the link.
    Promised,
}

/// A source that the testsuite believes to be compiled.
#[derive(Clone)]
struct PromisedObject {
    source: PathBuf,
    flags: Vec<String>,
}

pub(super) struct HipCompiler<'a> {
    builder: Builder<'a>,
    /// Where `runtest` works.
    folder: PathBuf,
    /// A simulated target builds whole programs, so it does nothing until the link. These are the
    /// object files that it has promised.
    promised: Option<HashMap<PathBuf, PromisedObject>>,
}

impl<'a> HipCompiler<'a> {
    pub fn real(builder: Builder<'a>, folder: PathBuf) -> Self {
        Self {
            builder,
            folder,
            promised: None,
        }
    }

    pub fn simulated(builder: Builder<'a>, folder: PathBuf) -> Self {
        Self {
            promised: Some(HashMap::new()),
            ..Self::real(builder, folder)
        }
    }

    /// Does what the script with this process id asks, and returns the answer for it and
    /// the event of the build, if there was one.
    pub fn serve(&mut self, process: u32) -> Result<(&'static str, Option<CaseEvent>)> {
        let start = Instant::now();
        let mut event = None;
        let call = CompilerCall::parse(&files::read_text(&self.folder.join("compiler-call"))?);
        let process = PathBuf::from(format!("/proc/{process}"));
        let built = if self.promised.is_some() {
            self.simulate(&call, &process)
        } else {
            self.build_through_cache(&call, &process)
        };
        let (answer, messages) = match built {
            Ok(BuildAnswer::Declined) => return Ok(("declined", None)),
            Ok(BuildAnswer::Promised) => ("built", String::new()),
            Ok(BuildAnswer::Made { messages, cached }) => {
                let output = call.output.unwrap_or_default();
                event = Some(CaseEvent::Built {
                    program: output
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into(),
                    cached,
                    seconds: start.elapsed().as_secs_f64(),
                });
                ("built", messages)
            }
            Err(Error::Unsupported(why) | Error::Setup(why)) => {
                ("failed", format!("{CANNOT_BUILD}{why}\n"))
            }
            Err(error) => ("failed", format!("{error}\n")),
        };
        files::replace(&self.folder.join(MESSAGES), messages)?;
        Ok((answer, event))
    }

    fn build_through_cache(&self, call: &CompilerCall, process: &Path) -> Result<BuildAnswer> {
        let Some(output) = call
            .output
            .as_ref()
            .filter(|_| call.is_cacheable(&self.folder))
        else {
            return Ok(BuildAnswer::Declined);
        };
        // The real compiler then says what is wrong, with the test's own paths.
        let Ok(built) = call.build(&self.builder, &environment_of(process)?, &self.folder) else {
            return Ok(BuildAnswer::Declined);
        };
        make_way_for(output)?;
        fs::copy(built.file, output).cannot_at("write", output)?;
        Ok(BuildAnswer::Made {
            messages: built.messages,
            cached: built.was_cached,
        })
    }

    fn simulate(&mut self, call: &CompilerCall, process: &Path) -> Result<BuildAnswer> {
        let Some(output) = call.output.as_ref().filter(|_| !call.has("-E")) else {
            return Ok(BuildAnswer::Declined);
        };
        let makes_other_code = re!(r"^(--genco|--(cuda|offload)-device-only|-shared|-S$|-target)");
        if let Some(flag) = call
            .flags
            .iter()
            .find(|flag| makes_other_code.is_match(flag))
        {
            return Err(Error::Unsupported(format!("it has no {flag}")));
        }
        let current = fs::read_link(process.join("cwd")).cannot_at("read", process)?;
        let output = current.join(output);
        let promised = self.promised.get_or_insert_default();
        let mut units = Vec::new();
        for input in &call.inputs {
            let source = current.join(input);
            let flags = call.flags.clone();
            let known = promised.get(&source).cloned();
            units.push(known.unwrap_or(PromisedObject { source, flags }));
        }

        if let ([unit], true) = (&units[..], call.has("-c")) {
            make_way_for(&output)?;
            files::write_through(&output, "")?;
            promised.insert(output, unit.clone());
            return Ok(BuildAnswer::Promised);
        }
        let built = self.builder.build(&self.program_of(&units, call)?)?;
        make_way_for(&output)?;
        fs::copy(built.executable.path(), &output).cannot_at("write", &output)?;
        Ok(BuildAnswer::Made {
            messages: String::new(),
            cached: built.log.is_none(),
        })
    }

    fn program_of(&self, units: &[PromisedObject], link: &CompilerCall) -> Result<Program> {
        let mut program = Program::new("");
        program.sources.clear();
        let is_portable = re!(r"^-([DUIO]|std=|pthread$)");
        for PromisedObject { source, flags } in units {
            if source
                .extension()
                .is_some_and(|end| end == "o" || end == "so" || end == "a")
            {
                let name = source.display();
                return Err(Error::Unsupported(format!("it cannot link {name}")));
            }
            // A probe only asks whether HIP works, so its flags for debugging do not matter.
            if is_probe(source, &self.folder) {
                program
                    .sources
                    .push(lasting_copy(source, self.builder.cache)?);
            } else {
                program.sources.push(source.clone());
                program.debug_info &= flags
                    .iter()
                    .any(|flag| re!(r"^-g(\d*|dwarf.*|gdb.*)$").is_match(flag));
            }
            let flags = flags.iter().filter(|flag| is_portable.is_match(flag));
            program.flags.extend(flags.cloned());
        }
        let libraries = link
            .flags
            .iter()
            .filter(|flag| re!("^-[lL]").is_match(flag));
        program.flags.extend(libraries.cloned());
        if program.sources.is_empty() {
            return Err(Error::unexpected("a source file", link.arguments.join(" ")));
        }
        Ok(program)
    }
}

fn environment_of(process: &Path) -> Result<Environment> {
    let variables = files::read_text(&process.join("environ"))?;
    let mut environment = Environment::default();
    for (name, value) in variables
        .split('\0')
        .filter_map(|pair| pair.split_once('='))
    {
        environment.set(name, value);
    }
    Ok(environment)
}
