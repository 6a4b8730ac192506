//! One call of the HIP compiler, made through our cache.

use std::fs;
use std::path::{Path, PathBuf};

use crate::compile::Builder;
use crate::sys::cache::{BuildJob, Cache, stamp};
use crate::sys::environment::Environment;
use crate::sys::error::{IoContext, Result};
use crate::sys::files;
use crate::sys::text::re;

/// Flags whose value is the next word.
const FLAGS_WITH_VALUE: [&str; 10] = [
    "-x", "-I", "-D", "-U", "-L", "-include", "-isystem", "-mllvm", "-Xlinker", "-Xclang",
];
/// It spares clang most of its page faults, which are 7% of a HIP build's time.
const HEAP_IN_HUGE_PAGES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864";
const PRODUCT: &str = "product";
const MESSAGES: &str = "messages";

/// One command line of the compiler.
#[derive(Debug, Default, PartialEq)]
pub(super) struct CompilerCall {
    pub compiler: PathBuf,
    /// All but the compiler, `-o` and its value.
    pub arguments: Vec<String>,
    /// Those that are no input, each joined to its value.
    pub flags: Vec<String>,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
}

pub(super) struct CachedBuild {
    pub file: PathBuf,
    /// Any message fails a build in GDB's testsuite, so messages are kept with the file.
    pub messages: String,
    pub was_cached: bool,
}

impl CompilerCall {
    /// `words` each end in a NUL.
    pub fn parse(words: &str) -> Self {
        let mut words = words.split_terminator('\0');
        let mut call = Self {
            compiler: words.next().unwrap_or_default().into(),
            ..Self::default()
        };
        while let Some(word) = words.next() {
            if word == "-o" {
                call.output = words.next().map(PathBuf::from);
                continue;
            }
            call.arguments.push(word.into());
            if FLAGS_WITH_VALUE.contains(&word) {
                let value = words.next().unwrap_or_default();
                call.arguments.push(value.into());
                call.flags.push(format!("{word}{value}"));
            } else if word.starts_with('-') {
                call.flags.push(word.into());
            } else {
                call.inputs.push(word.into());
            }
        }
        call
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    /// Whether it makes one file, and the same one whichever job asks. `folder` is the job's.
    pub fn is_cacheable(&self, folder: &Path) -> bool {
        // These write other files too, or depend on the folder that the compiler runs in.
        let is_local = re!(
            r"^(-[EMS]|-gsplit-dwarf|--?save-temps|-f.*(coverage|prefix-map|time-trace)|-(I|L|include|isystem)[^/]|-(Wl,|Xlinker).*(-Map|--out))"
        );
        // Debug information would name the job that first built a source which a test generates.
        let is_known = |input: &PathBuf| match input.extension().and_then(|end| end.to_str()) {
            Some("cpp" | "hip" | "cc" | "c") => {
                !input.starts_with(folder) || is_probe(input, folder)
            }
            Some("o") => true,
            _ => false,
        };
        !self.inputs.is_empty()
            && self
                .output
                .as_ref()
                .is_some_and(|output| output.is_absolute())
            && self
                .inputs
                .iter()
                .all(|input| input.is_absolute() && is_known(input))
            && !self.flags.iter().any(|flag| is_local.is_match(flag))
    }

    pub fn build(
        &self,
        builder: &Builder,
        environment: &Environment,
        folder: &Path,
    ) -> Result<CachedBuild> {
        let mut arguments = self.arguments.clone();
        // The arguments, with the contents of each object in place of its folder.
        let mut lasting_arguments = Vec::new();
        for argument in &mut arguments {
            let path = PathBuf::from(&argument);
            let is_input = self.inputs.contains(&path);
            if is_input && is_object(&path) {
                let hash = blake3::hash(&fs::read(&path).cannot_at("read", &path)?);
                lasting_arguments.push(format!("{:?} {hash}", path.file_name()));
                continue;
            }
            if is_input && is_probe(&path, folder) {
                *argument = lasting_copy(&path, builder.cache)?.to_string_lossy().into();
            }
            lasting_arguments.push(argument.clone());
        }
        let steers_compiler = re!(
            r"^(HIP|HCC|ROCM|CCC_|CLANG_|LLVM_|DEVICE_LIB_PATH$|SOURCE_DATE_EPOCH$|LD_RUN_PATH$|(C|C_INCLUDE_|CPLUS_INCLUDE_|LIBRARY_|COMPILER_)PATH$)"
        );
        let mut steering = environment.0.clone();
        steering.retain(|name, _| steers_compiler.is_match(name));
        let key = format!(
            "{}\0{}\0{:?}\0{steering:?}\0{lasting_arguments:?}",
            builder.compiler.identity,
            stamp(&self.compiler).cannot_at("read", &self.compiler)?,
            builder.compiler.architectures,
        );
        let entry = builder.cache.entry("testsuite-build", &key, |job| {
            self.run(&arguments, environment, job)
        })?;
        Ok(CachedBuild {
            file: entry.path.join(PRODUCT),
            messages: files::read_text(&entry.path.join(MESSAGES))?,
            was_cached: entry.log.is_none(),
        })
    }

    /// Runs the compiler, and makes the entry depend on every file that it read.
    fn run(
        &self,
        arguments: &[String],
        environment: &Environment,
        job: &mut BuildJob,
    ) -> Result<()> {
        files::create_folder(&job.output)?;
        let [headers, steps, libraries] =
            ["headers", "steps", "link.d"].map(|name| job.scratch.join(name));
        let mut command = environment.command(&self.compiler);
        command.args(arguments).env("TMPDIR", &job.scratch);
        if environment.get("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", HEAP_IN_HUGE_PAGES);
        }
        // clang writes no dependency file for device code. Every pass adds to these two lists.
        command
            .env("CC_PRINT_HEADERS", "1")
            .env("CC_PRINT_HEADERS_FILE", &headers);
        command
            .env("CC_PRINT_OPTIONS", "1")
            .env("CC_PRINT_OPTIONS_FILE", &steps);
        if !self.has("-c") {
            command.arg(format!("-Wl,--dependency-file={}", libraries.display()));
        }
        command.arg("-o").arg(job.output.join(PRODUCT));
        let result = command.output().cannot_at("run", &self.compiler)?;
        let messages = [result.stdout, result.stderr].concat();
        if !result.status.success() || !job.output.join(PRODUCT).is_file() {
            return Err(job.failure(String::from_utf8_lossy(&messages).into()));
        }

        if libraries.exists() {
            job.depend_on_listed(&libraries)?;
        }
        let [headers, steps] =
            [headers, steps].map(|list| files::read_text(&list).unwrap_or_default());
        job.dependencies.extend(headers.lines().map(unescaped));
        job.dependencies.extend(files_of_steps(&steps));
        job.dependencies.extend(arguments.iter().map(PathBuf::from));
        // The key holds the contents of the objects, which lie in one job's folder.
        let is_in_key = |file: &PathBuf| is_object(file) && self.inputs.contains(file);
        let scratch = &job.scratch;
        job.dependencies.retain(|file| {
            file.is_absolute() && file.is_file() && !file.starts_with(scratch) && !is_in_key(file)
        });
        files::replace(&job.output.join(MESSAGES), messages)
    }
}

fn is_object(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "o")
}

/// The library writes the sources of its probes there, and deletes them when they are built.
pub(super) fn is_probe(source: &Path, folder: &Path) -> bool {
    source.starts_with(folder.join("temp"))
}

/// A copy of a probe's source, at a path that is the same in every run.
pub(super) fn lasting_copy(source: &Path, cache: &Cache) -> Result<PathBuf> {
    let text = files::read_text(source)?;
    let name = format!("probe.{}", source.extension().unwrap_or_default().display());
    Ok(cache
        .entry(&name, &text, |job| files::replace(&job.output, &text))?
        .path)
}

/// clang spells a name as in a C string.
fn unescaped(name: &str) -> PathBuf {
    re!(r#"\\(["\\$])"#).replace_all(name, "$1").as_ref().into()
}

/// What the commands in clang's list of its steps name: its own programs and the configuration
/// files beside them, the device libraries, and the start-up objects.
fn files_of_steps(steps: &str) -> Vec<PathBuf> {
    let mut named = Vec::new();
    for step in steps.lines() {
        let words = re!(r#""((?:[^"\\]|\\.)*)""#).captures_iter(step);
        let words: Vec<PathBuf> = words.map(|word| unescaped(&word[1])).collect();
        let beside = words
            .first()
            .and_then(|program| program.parent()?.read_dir().ok());
        let beside = beside
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        named.extend(beside.filter(|file| file.extension().is_some_and(|end| end == "cfg")));
        named.extend(words);
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_cached_only_if_any_job_would_get_the_same_file() {
        for (words, is_cacheable) in [
            ("-c /suite/a.cpp -I /suite -o /job/a.o", true),
            ("--genco -c /suite/a.cpp -o /job/a.co", true),
            ("/job/a.o /job/b.o -lm -o /job/a", true),
            ("/job/temp/7/probe.cpp -o /job/temp/7/probe.x", true),
            ("-c /job/outputs/generated.cpp -o /job/a.o", false),
            ("-c /suite/a.S -o /job/a.o", false),
            ("-c /suite/a.cpp -I. -o /job/a.o", false),
            ("-c /suite/a.cpp -gsplit-dwarf -o /job/a.o", false),
            ("/job/a.o -Wl,-Map=/job/map -o /job/a", false),
            ("-c a.cpp -o /job/a.o", false),
            ("--version", false),
        ] {
            let call = CompilerCall::parse(&format!("hipcc {words}").replace(' ', "\0"));
            assert_eq!(call.is_cacheable("/job".as_ref()), is_cacheable, "{words}");
        }
    }
}
