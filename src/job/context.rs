//! What every job works with, whether or not it is a case: its settings, folder, clock, log and
//! GPUs, and the means to build programs and to start processes.

use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::crash_files::{CrashFiles, FolderWatch};
use super::gpu_access::{GpuAccess, SharedLease};
use super::{DebuggingAids, Settings};
use crate::compile::program::{Executable, Program};
use crate::expectation::Expected;
use crate::gdb::session::{Channel, DebuggerLaunch, Interface};
use crate::gdb::transport::{DebuggerTerminal, ProgramProcess, Terminals, Transport};
use crate::machine::facts::Facts;
use crate::machine::lease::LockFiles;
use crate::machine::need::{Gpus, Need, NeedSubject};
use crate::machine::target::Device;
use crate::replay::{DIALOGUES_FILE, PrivateNames, Question, ReplayLog};
use crate::results::check::{Cause, Check};
use crate::results::event::{CaseEvent, Speaker};
use crate::results::log::Log;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::job_clock::Clock;
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system;
use crate::sys::text::{command_line, quote};

/// A program's watchdog leaves the job time to notice its own limit, and to gather evidence.
const WATCHDOG_MARGIN: u32 = 2;

pub(crate) struct JobContext {
    pub settings: Settings,
    /// An existing, absolute folder of this job alone, in which its processes run.
    pub folder: PathBuf,
    pub clock: Clock,
    pub log: Rc<Log>,
    pub gpus: GpuAccess,
    pub replay_log: Rc<ReplayLog>,
    terminals: Rc<Terminals>,
    folder_watch: FolderWatch,
    printed_reports: RefCell<SanitizerReports>,
    debuggers_started: Cell<usize>,
}

impl JobContext {
    /// Starts the job's clock. `limit` replaces the run's limit for a job.
    pub fn new(
        mut settings: Settings,
        folder: PathBuf,
        gpus: Gpus,
        lock_files: LockFiles,
        limit: Option<Duration>,
        log: Log,
    ) -> Rc<Self> {
        let log = Rc::new(log);
        let replay_log = Rc::new(open_replay_log(&settings, &folder));
        replay_log.settle_machine(&mut settings.target.pool);
        Rc::new(Self {
            clock: Clock::start(settings.limits, limit),
            gpus: GpuAccess::new(
                &settings.target.pool,
                gpus,
                lock_files,
                log.clone(),
                replay_log.clone(),
            ),
            replay_log,
            terminals: Terminals::new(log.clone()),
            folder_watch: FolderWatch::new(&folder, &settings.target.debugger.program),
            printed_reports: RefCell::default(),
            debuggers_started: Cell::default(),
            settings,
            folder,
            log,
        })
    }

    pub fn facts(&self) -> Facts {
        let target = &self.settings.target;
        let leased = self.gpus.devices().into_iter().next();
        Facts::of(target, &leased.unwrap_or_else(|| target.pool.typical()))
    }

    /// Why `need` is unmet here.
    pub fn unmet(&self, need: Need) -> Option<String> {
        if need == Need::DeviceWatchpoints {
            self.gpus.reserve_watch_registers();
        }
        if let NeedSubject::AllOf(parts) = need.subject() {
            return parts.iter().find_map(|&part| self.unmet(part));
        }
        let question = Question::Need(format!("{need:?}"));
        let answer = self
            .replay_log
            .answer(question, || Ok(self.settings.unmet(need)));
        answer.unwrap_or_else(|error| Some(error.to_string()))
    }

    pub fn is_out_of_time(&self) -> bool {
        let ask = || Ok(self.clock.is_out_of_time());
        self.replay_log.can_answer(&Question::OutOfTime)
            && matches!(self.replay_log.answer(Question::OutOfTime, ask), Ok(true))
    }

    /// Compiles `program`, or takes it from the cache. Compiling must not hold a GPU.
    pub fn build(&self, program: &Program) -> Result<Executable> {
        if self.gpus.is_leased() {
            return Err(Error::Misuse(format!(
                "building {} would hold a GPU: build it first, or drop the debugger",
                program.name()
            )));
        }
        let description = program.description();
        let hash = program.hash_of_sources(&self.settings.suite.programs);
        self.replay_log.pin_sources(&description, &hash)?;
        let path = self
            .replay_log
            .answer(Question::Build(description), || self.compile(program))?;
        let sources = program
            .sources
            .iter()
            .map(|source| self.settings.suite.programs.join(source));
        Ok(Executable {
            path,
            sources: sources.collect(),
        })
    }

    fn compile(&self, program: &Program) -> Result<PathBuf> {
        let start = Instant::now();
        let built = self.settings.builder().build(program)?;
        self.log
            .say(Speaker::Driver, built.log.as_deref().unwrap_or(""));
        self.log.emit(&CaseEvent::Built {
            program: program.name(),
            cached: built.log.is_none(),
            seconds: start.elapsed().as_secs_f64(),
        });
        Ok(built.executable.path)
    }

    /// The variables of a process that may use the GPUs of `lease` alone.
    pub fn environment(&self, lease: &SharedLease) -> Environment {
        self.environment_on(lease.devices())
    }

    pub fn environment_on(&self, devices: &[Device]) -> Environment {
        let target = &self.settings.target;
        let mut environment = target.environment_for(devices);
        if target.launcher.is_some() {
            // It passes its device down in variables of its own.
            for (name, value) in std::env::vars_os() {
                environment.set(&name.to_string_lossy(), value.to_string_lossy());
            }
        }
        environment.keep_sanitizer_files_in(&self.folder);
        let watchdog = match self.settings.aids.needs_the_user() {
            true => Duration::ZERO,
            false => self.clock.job_limit() * WATCHDOG_MARGIN + Duration::from_secs(1),
        };
        environment.set_time_limits(self.settings.limits.factor, watchdog);
        environment
    }

    pub fn start_program(&self, mut command: Command) -> Result<Box<dyn Transport>> {
        self.log.set_last_command(None);
        self.log
            .say(Speaker::Driver, &format!("{}\n", command_line(&command)));
        command.current_dir(&self.folder);
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        self.replay_log.process(as_text(words), || {
            Ok(Box::new(ProgramProcess::spawn(command, &self.terminals)?))
        })
    }

    pub fn start_debugger(
        &self,
        interface: Interface,
        environment: &Environment,
        arguments: &[OsString],
        aids: &DebuggingAids,
    ) -> Result<Channel> {
        let mut debugger = self.settings.target.debugger.clone();
        if let Some(script) = aids.write_script(&debugger.program, &self.folder)? {
            debugger.program = script;
        }
        let launch = DebuggerLaunch {
            debugger: &debugger,
            environment,
            folder: &self.folder,
            interface,
            arguments,
        };
        let by_hand = launch.by_hand();
        self.log.set_last_command(None);
        self.log
            .say(Speaker::Driver, &format!("{}\n", command_line(&by_hand)));
        let typed = self.write_files_to_repeat(&by_hand)?;
        let name = match interface {
            Interface::CommandLine => "gdb",
            Interface::Mi => "gdb -i=mi",
        };
        let words = std::iter::once(name.as_ref()).chain(arguments.iter().map(OsString::as_os_str));
        let transport = self.replay_log.process(as_text(words), || {
            let command = |program_terminal: &Path| {
                let mut command = launch.driven(program_terminal);
                if aids.pause_before.is_some() {
                    system::invite_debuggers(&mut command);
                }
                command
            };
            Ok(Box::new(DebuggerTerminal::spawn(
                command,
                &self.terminals,
                self.settings.read_mode,
            )?))
        })?;
        let dialect = self.settings.backend().dialect().into();
        let mut channel = Channel::new(transport, interface, dialect, self.clock, self.log.clone());
        channel.expects_gpu = self.settings.target.pool.why_empty.is_none();
        channel.copy_lines_to(typed);
        Ok(channel)
    }

    /// Writes `gdb.cmd` and opens `gdb.in`; for later debuggers, `gdb.cmd.1` and so on.
    fn write_files_to_repeat(&self, command: &Command) -> Result<File> {
        let number = self.debuggers_started.get();
        self.debuggers_started.set(number + 1);
        let path = |name: &str| match number {
            0 => self.folder.join(name),
            _ => self.folder.join(format!("{name}.{number}")),
        };
        let mut line = String::from("env -i ");
        for (name, value) in command.get_envs() {
            line += &format!("{}={} ", name.display(), quote(value.unwrap_or_default()));
        }
        files::replace(
            &path("gdb.cmd"),
            format!("{line}{}\n", command_line(command)),
        )?;
        File::create(path("gdb.in")).cannot_at("write", &path("gdb.in"))
    }

    /// What the job's processes have left since the last look.
    pub fn crash_files(&self, debugger: Option<u32>) -> CrashFiles {
        let found = self.replay_log.answer(Question::CrashFiles(debugger), || {
            Ok(self.folder_watch.look(debugger))
        });
        let mut crash_files = found.unwrap_or_default();
        crash_files
            .sanitizer_reports
            .extend(&self.printed_reports.take());
        crash_files
    }

    /// Keeps what a sanitizer said on a program's terminal for the next [`crash_files`](Self::crash_files).
    pub fn note_printed_reports(&self, reports: &SanitizerReports) {
        self.printed_reports.borrow_mut().extend(reports);
    }

    /// Warns of the leaks among `reports`, and returns a failed check for the errors.
    pub fn judge_sanitizers(&self, reports: &SanitizerReports) -> Option<Check> {
        if !reports.leaks.is_empty() {
            self.log.say(Speaker::Driver, &reports.leaks);
            let summary = reports.leaks.lines().last().unwrap_or_default();
            self.log
                .emit(&CaseEvent::Warning(format!("memory was leaked: {summary}")));
        }
        if reports.errors.is_empty() {
            return None;
        }
        let mut failure = self.log.failure("no report", &reports.errors);
        failure.command = None;
        Some(Check::failed("no sanitizer reports an error", failure).caused_by(Cause::Sanitizer))
    }

    /// Reports a result of the job, as the expectations turn it. `declared` is what a case said of it.
    pub fn report(&self, check: Check, declared: Option<Expected>) -> Check {
        let expectations = &self.settings.expectations;
        let check = expectations.turn(check, declared.as_ref(), &self.facts());
        self.log.emit(&CaseEvent::Check(check.clone()));
        if check.verdict.is_unexpected() {
            self.log.flush();
        }
        check
    }

    /// The result of a job that must not run. Which GPU it would get is not known yet, so an
    /// entry for any of them counts.
    pub fn skip(&self) -> Option<Check> {
        let target = &self.settings.target;
        let mut places = vec![self.facts()];
        places.extend(target.pool.devices.iter().map(|gpu| Facts::of(target, gpu)));
        let expectations = &self.settings.expectations;
        places.iter().find_map(|facts| expectations.skip(facts))
    }

    /// Why a variant must not run: an expectation skips `every_check`, which is `PREFIX: *`.
    pub fn skip_of_variant(&self, every_check: &str) -> Option<String> {
        let expectations = &self.settings.expectations;
        let turned = expectations.turn(Check::passed(every_check), None, &self.facts());
        turned.remark.filter(|_| !turned.verdict.was_tested())
    }

    /// For reports to draw: a letter for each of these lanes.
    pub fn show_lanes(&self, caption: &str, lanes: impl IntoIterator<Item = (u32, char)>) {
        let mut states = vec!['-'; self.facts().wave_size as usize];
        for (lane, letter) in lanes {
            if let Some(state) = states.get_mut(lane as usize) {
                *state = letter;
            }
        }
        self.log.emit(&CaseEvent::Lanes {
            caption: caption.into(),
            states: states.into_iter().collect(),
        });
    }
}

fn open_replay_log(settings: &Settings, folder: &Path) -> ReplayLog {
    let suite = &settings.suite;
    let folders = [
        (folder, "/job"),
        (&suite.programs, "/suite/programs"),
        (settings.cache.folder(), "/cache"),
    ];
    let names = PrivateNames::here(&folders, &[&suite.programs, &suite.snapshots]);
    let file = folder.join(DIALOGUES_FILE);
    match settings.target.replay {
        Some(_) => ReplayLog::play(&file, &names),
        None => ReplayLog::record(&file, names),
    }
}

fn as_text<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<String> {
    words.map(|word| word.to_string_lossy().into()).collect()
}
