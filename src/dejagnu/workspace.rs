//! The folder that one `runtest` works in: what `configure` and `make` would have put there, and
//! our stand-ins for the tools that it runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::exp_file::ExpFile;
use super::hip_compiler;
use super::requests::RequestPipes;
use super::working_folder::TemporaryLinks;
use crate::machine::target::{DebuggerTool, Device, Target};
use crate::sys::cache::Cache;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::limits::ReadMode;
use crate::sys::text::quote;

const HOOKS: &str = concat!(include_str!("hooks.tcl"), include_str!("aids.tcl"));
/// Where the testsuite keeps the answers of its probes.
pub(super) const PROBES_LINK: &str = "cache";

pub(crate) fn find_runtest(environment: &Environment) -> Result<PathBuf> {
    environment.find("runtest").ok_or_else(|| {
        Error::Setup(
            "the .exp files need DejaGnu's runtest; install it with: sudo apt-get install dejagnu"
                .into(),
        )
    })
}

pub(super) struct RuntestFolder<'a> {
    script: &'a ExpFile,
    folder: &'a Path,
    environment: Environment,
    /// The words of `--runtestflags` that `runtest` is given.
    flags: Vec<String>,
    /// The variables of `site.exp`, which `--runtestflags` can override.
    variables: Vec<(&'static str, String)>,
}

impl<'a> RuntestFolder<'a> {
    pub fn new(
        script: &'a ExpFile,
        folder: &'a Path,
        environment: Environment,
        requests: &RequestPipes,
    ) -> Self {
        let mut workspace = Self {
            script,
            folder,
            environment,
            flags: script.flags.clone(),
            variables: Vec::new(),
        };
        let triplet = match std::env::consts::ARCH {
            "x86_64" => "x86_64-pc-linux-gnu".into(),
            other => format!("{other}-unknown-linux-gnu"),
        };
        for name in [
            "host_triplet",
            "build_triplet",
            "target_triplet",
            "target_alias",
        ] {
            workspace.set(name, &triplet);
        }
        workspace.set("::gdbcases::requests", requests.request_path());
        workspace.set("::gdbcases::answers", requests.answer_path());
        workspace.set("srcdir", script.testsuite.display());
        // By itself, runtest finds only a folder that is named `testsuite`.
        workspace.set("testsuitedir", script.testsuite.display());
        // Only a parallel run keeps the answers of probes in files, and shares port numbers.
        workspace.set("GDB_PARALLEL", "yes");
        workspace.set("GDB_LOCK_DIR", script.lock_folder(folder).display());
        workspace.set("tool", "gdb");
        workspace.set("enable_libctf", "yes");
        if !script.architectures.is_empty() {
            workspace
                .environment
                .set("HCC_AMDGPU_TARGET", script.architectures.join(","));
        }
        let compilers = script.toolchain.compilers();
        workspace.set("CC_FOR_TARGET", compilers.c);
        workspace.set("CXX_FOR_TARGET", compilers.cxx);
        workspace.set("F77_FOR_TARGET", compilers.fortran);
        workspace.set("F90_FOR_TARGET", compilers.fortran);
        workspace
    }

    fn set(&mut self, name: &'static str, value: impl ToString) {
        self.variables.push((name, value.to_string()));
    }

    pub fn set_reply_limit(&mut self, limit: Duration) {
        self.set("gdb_test_timeout", limit.as_secs_f64().ceil());
    }

    pub fn set_compile_flags(&mut self, flags: &[String]) {
        if !flags.is_empty() {
            self.set("CFLAGS_FOR_TARGET", flags.join(" "));
        }
    }

    /// The debugger as it is, without what the target loads into it.
    pub fn use_plain_debugger(&mut self, debugger: &DebuggerTool) -> Result<()> {
        super::check_path(&debugger.program)?;
        self.set("GDB", debugger.program.display());
        let mut arguments = debugger.arguments.iter();
        if arguments.any(|argument| argument == "-data-directory")
            && let Some(folder) = arguments.next()
        {
            self.set("GDB_DATA_DIRECTORY", folder);
        }
        Ok(())
    }

    /// Shares the answers of the testsuite's probes with the jobs that give the same `circumstances`.
    pub fn share_probes(&mut self, circumstances: &str, links: &mut TemporaryLinks) -> Result<()> {
        let Some(all) = &self.script.shared_probes else {
            return Ok(());
        };
        let shared = all.join(format!("{}-{circumstances}", self.script.toolchain.name()));
        files::create_folder(&shared)?;
        links.add(&shared, self.folder.join(PROBES_LINK))
    }

    /// Makes `runtest` ask for the GPU lease, and for each HIP build.
    pub fn ask_for_gpus(&mut self, target: &Target, requests: &RequestPipes) -> Result<()> {
        self.set("::gdbcases::device_variable", &target.pool.variable);

        // ROCgdb's testsuite calls clang itself, and GDB's own still calls hipcc.
        let compiler = &target.compiler.program;
        let hipcc = self.environment.find("hipcc");
        let stand_ins = [
            ("HIP_COMPILER_FOR_TARGET", "amdclang++", compiler),
            (
                "HIPCC_FOR_TARGET",
                "hipcc",
                hipcc.as_ref().unwrap_or(compiler),
            ),
        ];
        for (variable, name, real) in stand_ins {
            let named = self.take_named_program(variable);
            let body =
                hip_compiler::stand_in(named.as_ref().unwrap_or(real), requests, self.folder);
            let tool = self.write_tool(name, &body)?;
            self.set(variable, tool.display());
        }
        Ok(())
    }

    /// Starts the test's debuggers through `script`. `arguments` are those that the target needs.
    pub fn aid_debuggers(&mut self, script: &Path, arguments: &[String]) -> Result<()> {
        let arguments: Vec<String> = arguments.iter().map(quote).collect();
        let body = format!("exec {} {} \"$@\"", quote(script), arguments.join(" "));
        let tool = self.write_tool("aided-gdb", &body)?;
        self.set("::gdbcases::aided_debugger", tool.display());
        Ok(())
    }

    /// Takes `VARIABLE=PROGRAM` out of the flags, where it would put our stand-in out of use.
    fn take_named_program(&mut self, variable: &str) -> Option<PathBuf> {
        let prefix = format!("{variable}=");
        let named = self
            .flags
            .iter()
            .rev()
            .find_map(|flag| flag.strip_prefix(&prefix))?;
        let program = self.environment.find(named)?;
        self.flags.retain(|flag| !flag.starts_with(&prefix));
        Some(program)
    }

    /// Gives a simulated target what `lib/rocm.exp` looks for in a ROCm tree.
    pub fn pose_as_rocm(&mut self, debugger: &DebuggerTool, devices: &[Device]) -> Result<()> {
        let program = quote(&debugger.program);
        let arguments: Vec<String> = debugger.arguments.iter().map(quote).collect();
        let body = format!(
            "case \" $* \" in *' --configuration '*)\n\
             \t{program} --configuration && echo --with-amd-dbgapi\n\
             \texit\n\
             esac\n\
             exec {program} {} \"$@\"",
            arguments.join(" ")
        );
        // On the path, it would be found again by a wrapper that runs `gdb`.
        let tool = self.write_tool("debugger/gdb", &body)?;
        self.set("GDB", tool.display());

        let list = |device: &Device| format!("echo {}\n", quote(&device.architecture));
        self.write_tool(
            "rocm_agent_enumerator",
            &devices.iter().map(list).collect::<String>(),
        )?;
        self.environment.prepend("PATH", &[self.folder.join("bin")]);
        self.environment
            .set("ROCM_PATH", self.folder.to_string_lossy());
        Ok(())
    }

    /// Runs `expect` with the testsuite's own `lib/read1.c` in place of `read`.
    pub fn disturb_reads(&mut self, mode: ReadMode, cache: &Cache) -> Result<()> {
        let (variable, defines): (_, &[&str]) = match mode {
            ReadMode::Normal => return Ok(()),
            ReadMode::OneByte => ("READ1", &[]),
            ReadMode::Delayed => ("READMORE", &["-DREADMORE"]),
        };
        // The Makefile sets it, and some tests then allow themselves more time.
        self.environment.set(variable, "1");
        let source = self.script.testsuite.join("lib/read1.c");
        let compiler = self.script.toolchain.compilers().c;
        let key = format!("{source:?}{compiler}{defines:?}");
        let library = cache.entry("read1.so", &key, |job| {
            job.dependencies.insert(source.clone());
            let mut command = self.environment.command(compiler);
            command
                .args(["-shared", "-fPIC"])
                .args(defines)
                .arg(&source);
            job.run(command.arg("-o").arg(&job.output)).map(drop)
        })?;
        // The loader splits its list at spaces, which the cache's path may hold.
        let copy = self.folder.join("read1.so");
        fs::copy(library.path, &copy).cannot_at("write", &copy)?;
        let body = format!("LD_PRELOAD={} exec expect \"$@\"", quote(copy));
        let tool = self.write_tool("expect-read1", &body)?;
        self.environment.set("EXPECT", tool.to_string_lossy());
        Ok(())
    }

    fn write_tool(&self, name: &str, body: &str) -> Result<PathBuf> {
        let path = self.folder.join("bin").join(name);
        files::replace_executable(&path, &format!("#!/bin/sh\n{body}\n"))?;
        Ok(path)
    }

    /// The one file that `configure` makes for the tests. Only those of DTrace's probes run it.
    fn write_pdtrace(&self) -> Result<()> {
        let template = self.script.testsuite.join("lib/pdtrace.in");
        if !self.script.path.contains("dtrace") || !template.exists() {
            return Ok(());
        }
        let mut text = files::read_text(&template)?;
        for (name, tool) in [
            ("NM", "nm"),
            ("READELF", "readelf"),
            ("GAS", "as"),
            ("STRIP", "strip"),
        ] {
            text = text.replace(&format!("@{name}_TRANSFORM_NAME@"), tool);
        }
        files::replace_executable(&self.folder.join("lib/pdtrace"), &text)
    }

    /// Puts the shell's `kill` first on the path. Debian 12's program reads only the first digit of
    /// a process group's number.
    fn replace_kill(&mut self) -> Result<()> {
        let body = r#"exec bash -c 'kill "$@"' kill "$@""#;
        self.write_tool("signals/kill", body)?;
        self.environment
            .prepend("PATH", &[self.folder.join("bin/signals")]);
        Ok(())
    }

    /// Writes `site.exp`, and returns the command that reads it and writes its reports to `out`.
    pub fn finish(mut self, out: &Path) -> Result<Command> {
        super::check_path(self.folder)?;
        self.write_pdtrace()?;
        self.replace_kill()?;
        let mut site = String::from(HOOKS);
        for (name, value) in &self.variables {
            site += &format!("set {name} {}\n", tcl_word(value));
        }
        site += "source $srcdir/lib/append_gdb_boards_dir.exp\n";
        files::replace(&self.folder.join("site.exp"), site)?;

        let mut command = self.environment.command(find_runtest(&self.environment)?);
        command.arg(format!("--outdir={}", out.display()));
        command.arg(&self.script.path).args(&self.flags);
        command.current_dir(self.folder);
        // The Makefile exports these.
        command.env("rootme", self.folder).env("EXEEXT", "");
        command.env("srcdir", &self.script.testsuite);
        Ok(command)
    }
}

fn tcl_word(text: &str) -> String {
    let mut word = String::from('"');
    for character in text.chars() {
        if "\\\"$[]".contains(character) {
            word.push('\\');
        }
        word.push(character);
    }
    word + "\""
}
