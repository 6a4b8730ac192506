//! The job that runs one file of GDB's own testsuite. It starts `runtest`, passes on its results
//! as they come, and meanwhile leases GPUs and builds HIP programs for it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use super::exp_file::ExpFile;
use super::hip_compiler::HipCompiler;
use super::report_pair::RuntestActivity;
use super::requests::{RequestPipes, RuntestRequest};
use super::testsuite::names_hip_board;
use super::transcript::{FileSubject, RuntestTranscript};
use super::working_folder::{TemporaryLinks, working_folder};
use super::workspace::RuntestFolder;
use crate::gdb::transport::MOST_OUTPUT;
use crate::job::{DebuggingAids, JobContext, SharedLease};
use crate::machine::need::{Gpus, Need};
use crate::machine::target::{Device, DevicePool, Target};
use crate::results::check::{Check, Verdict};
use crate::results::event::{CaseEvent, RUNTEST_LOG};
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system::{self, WatchedChild};
use crate::sys::text::re;

/// How often the files that `runtest` writes are read.
const LOOK_AGAIN: Duration = Duration::from_millis(200);
const COMPLAINTS_FILE: &str = "runtest.err";

/// What a file that asks for `gpus` is leased from `pool`. Its gates ask about every GPU, and it
/// builds for them before it has a lease, so one GPU will do only if it can stand for all.
pub(crate) fn gpus_on(pool: &DevicePool, gpus: Gpus) -> Gpus {
    let is_like_next = |pair: &[Device]| {
        pair[0].architecture == pair[1].architecture && pair[0].features == pair[1].features
    };
    let is_uniform = pool.devices.windows(2).all(is_like_next);
    match gpus {
        Gpus::Exactly(1) if !is_uniform => Gpus::UpTo(usize::MAX),
        _ => gpus,
    }
}

/// The caller's variables that a file gets besides the target's. `test_rocgdb.py` passes on all
/// but `ROCM_PATH`, and the lease has taken the place of those that choose GPUs.
pub(crate) fn callers_variables(target: &Target) -> impl Iterator<Item = (String, String)> {
    let pool = &target.pool;
    let as_text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(as_text).filter(|(name, _)| {
        target.environment.get(name).is_none()
            && name != "ROCM_PATH"
            && *name != pool.variable
            && !pool.obeyed_variables.contains(name)
    })
}

pub(crate) fn run_file(script: &ExpFile, gpus: Gpus, context: &JobContext) {
    system::allow_cores();
    let settings = &context.settings;
    let runs_hip = gpus != Gpus::None && !settings.backend().is_simulated();
    let outcome = match settings.unmet(Need::AmdIsa).filter(|_| runs_hip) {
        Some(reason) => Err(Error::Unsupported(reason)),
        None => RunningFile::start(script, gpus, context).and_then(RunningFile::follow),
    };
    let name = "runtest finishes".into();
    let check = match outcome {
        Ok(()) => return,
        Err(Error::Unsupported(reason)) => {
            Check::new("the file can run", Verdict::Unsupported, Some(reason))
        }
        Err(error) => Check {
            name,
            ..Check::of_error(error, context.log.failure("", ""))
        },
    };
    context.report(check, None);
}

struct RunningFile<'a> {
    script: &'a ExpFile,
    context: &'a JobContext,
    process: Child,
    transcript: RuntestTranscript,
    requests: RequestPipes,
    compiler: HipCompiler<'a>,
    lease: Option<Rc<SharedLease>>,
    /// Those of the library's locks that the file holds, by name.
    locks: HashMap<String, File>,
    _links: TemporaryLinks,
}

impl<'a> RunningFile<'a> {
    fn start(script: &'a ExpFile, gpus: Gpus, context: &'a JobContext) -> Result<Self> {
        let settings = &context.settings;
        let requests = RequestPipes::new()?;
        let mut links = TemporaryLinks::default();
        let debugger = &settings.target.debugger.program;
        let folder = working_folder(debugger, &context.folder, &mut links)?;
        let mut command = command(script, gpus, context, &folder, &requests, &mut links)?;
        if script.sets_watchpoints {
            context.gpus.reserve_watch_registers();
        }
        let complaints = context.folder.join(COMPLAINTS_FILE);
        system::tie_to_this_thread(&mut command);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(&complaints).cannot_at("write", &complaints)?);

        // The board `hip` turns gdb.rocm off on purpose, and many host tests do not build for it.
        let subject = if !script.is_in_gpu_folder() || names_hip_board(&script.flags) {
            FileSubject::Host
        } else if settings.target.pool.devices.is_empty() {
            FileSubject::AbsentGpu
        } else {
            FileSubject::Gpu
        };
        let compiler = if settings.backend().is_simulated() {
            HipCompiler::simulated(settings.builder(), folder.clone())
        } else {
            HipCompiler::real(settings.builder(), folder.clone())
        };
        Ok(Self {
            script,
            locks: HashMap::new(),
            context,
            process: command.spawn().cannot("start runtest")?,
            transcript: RuntestTranscript::new(script, subject, &folder, &context.folder),
            _links: links,
            requests,
            compiler,
            lease: None,
        })
    }

    fn follow(mut self) -> Result<()> {
        let context = self.context;
        let watched = WatchedChild::new(self.process.id())?;
        loop {
            let files = [watched.as_fd(), self.requests.as_fd()];
            let ready = system::wait_to_read(&files, system::now() + LOOK_AGAIN);
            self.limit_output()?;
            let activity = match ready.contains(&true) {
                true => RuntestActivity::Still,
                false => RuntestActivity::Writing,
            };
            emit(context, self.transcript.catch_up(activity));
            if ready[0] {
                break;
            }
            if context.clock.is_out_of_time() {
                let processes = system::describe_descendants(std::process::id());
                system::kill_descendants();
                emit(context, self.transcript.catch_up(RuntestActivity::Still));
                judge_sanitizers(context, self.transcript.sanitizer_reports());
                return Err(context
                    .clock
                    .for_reply()
                    .missed("the end of runtest", &processes));
            }
            if ready[1] {
                self.serve()?;
            }
        }
        let exit = system::exit_of(self.process.wait().cannot("wait for runtest")?);
        system::kill_descendants();
        self.lease = None;

        let complaints = files::read_text(&context.folder.join(COMPLAINTS_FILE))?;
        let debugger = &context.settings.target.debugger.program;
        let events = self.transcript.finish(&exit, &complaints, debugger);
        emit(context, events);
        judge_sanitizers(context, self.transcript.sanitizer_reports());
        Ok(())
    }

    /// Ends a file that has written more than a case may, and cuts its files back to the limit.
    fn limit_output(&mut self) -> Result<()> {
        for name in [RUNTEST_LOG, "gdb.sum", COMPLAINTS_FILE] {
            let path = self.context.folder.join(name);
            if path
                .metadata()
                .is_ok_and(|file| file.len() > MOST_OUTPUT as u64)
            {
                system::kill_descendants();
                let file = File::options().write(true).open(&path);
                let cut = file.and_then(|file| file.set_len(MOST_OUTPUT as u64));
                cut.cannot_at("shorten", &path)?;
                emit(
                    self.context,
                    self.transcript.catch_up(RuntestActivity::Still),
                );
                let limit = format!("at most {} MiB in {name}", MOST_OUTPUT >> 20);
                return Err(Error::unexpected(limit, "more than that"));
            }
        }
        Ok(())
    }

    fn serve(&mut self) -> Result<()> {
        let answer = match self.requests.next()? {
            RuntestRequest::Lease => self.take_lease()?,
            RuntestRequest::Release if self.has_started_a_program() => "kept".into(),
            RuntestRequest::Release => {
                self.lease = None;
                "released".into()
            }
            RuntestRequest::Lock(name) => {
                self.take_lock(name)?;
                String::new()
            }
            RuntestRequest::Unlock(name) => {
                self.locks.remove(&name);
                String::new()
            }
            RuntestRequest::Tell(news) => {
                self.transcript.hear(news);
                String::new()
            }
            RuntestRequest::Compile(process) => {
                let (answer, build) = self.compiler.serve(process)?;
                emit(self.context, build);
                answer.into()
            }
        };
        self.requests.answer(&answer)
    }

    /// Whether anything that could use the GPU is still running, however it was started. DejaGnu
    /// leaves a shell and a `sleep` behind for each process that it closes.
    fn has_started_a_program(&self) -> bool {
        let helpers = re!(r"/(?:sh|dash|bash|sleep|coreutils)$");
        system::running_descendants().iter().any(|(pid, program)| {
            *pid != self.process.id() && !helpers.is_match(&program.to_string_lossy())
        })
    }

    /// Unlike the library's own lock files, these are freed when their holder is killed.
    fn take_lock(&mut self, name: String) -> Result<()> {
        // The lease stands in for the library's lock, which is one for all GPUs.
        if name.starts_with("gpu") || self.locks.contains_key(&name) {
            return Ok(());
        }
        let folder = self.script.lock_folder(&self.context.folder);
        let path = folder.join(format!("{name}.flock"));
        let file = File::create(&path).cannot_at("create", &path)?;
        file.lock().cannot_at("lock", &path)?;
        self.locks.insert(name, file);
        Ok(())
    }

    /// Returns the value of the variable that selects the leased devices.
    fn take_lease(&mut self) -> Result<String> {
        let target = &self.context.settings.target;
        // Some files of gdb.rocm need no GPU, and the others skip themselves when they find none.
        if target.pool.devices.is_empty() {
            return Ok(String::new());
        }
        let lease = self.lease.insert(self.context.gpus.lease()?);
        let environment = self.context.environment(lease);
        Ok(environment
            .get(&target.pool.variable)
            .unwrap_or_default()
            .into())
    }
}

/// `reports` came from a terminal, to which some sanitizers write in spite of `log_path`.
fn judge_sanitizers(context: &JobContext, mut reports: SanitizerReports) {
    reports.extend(&context.crash_files(None).sanitizer_reports);
    let check = context.judge_sanitizers(&reports);
    emit(context, check.map(CaseEvent::Check));
}

fn emit(context: &JobContext, events: impl IntoIterator<Item = CaseEvent>) {
    for event in events {
        match event {
            CaseEvent::Check(check) => drop(context.report(check, None)),
            event => context.log.emit(&event),
        }
    }
    context.log.flush();
}

/// As many devices as the file will be leased, and of the same kind.
fn devices_like_its_own(pool: &[Device], gpus: Gpus) -> &[Device] {
    match gpus {
        Gpus::Exactly(count) | Gpus::UpTo(count) => &pool[..count.min(pool.len())],
        Gpus::Machine => pool,
    }
}

fn command(
    script: &ExpFile,
    gpus: Gpus,
    context: &JobContext,
    folder: &Path,
    requests: &RequestPipes,
    links: &mut TemporaryLinks,
) -> Result<Command> {
    let settings = &context.settings;
    let target = &settings.target;
    let devices = devices_like_its_own(&target.pool.devices, gpus);
    let mut environment = context.environment_on(devices);
    for (name, value) in callers_variables(target) {
        environment.0.entry(name).or_insert(value);
    }
    let mut workspace = RuntestFolder::new(script, folder, environment, requests);
    workspace.set_reply_limit(settings.limits.scale(settings.limits.reply));
    workspace.set_compile_flags(&settings.compile_flags);
    workspace.share_probes(&format!("{}-gpus", devices.len()), links)?;
    workspace.disturb_reads(settings.read_mode, &settings.cache)?;
    let poses_as_rocm = gpus != Gpus::None && settings.backend().is_simulated();
    let aids = aids_for(script, &settings.aids)?;
    if let Some(script) = aids.write_script(&target.debugger.program, &context.folder)? {
        let arguments = &target.debugger.arguments[..];
        workspace.aid_debuggers(&script, if poses_as_rocm { arguments } else { &[] })?;
    }
    if poses_as_rocm {
        workspace.pose_as_rocm(&target.debugger, devices)?;
    } else {
        workspace.use_plain_debugger(&target.debugger)?;
    }
    if gpus != Gpus::None {
        workspace.ask_for_gpus(target, requests)?;
    }
    workspace.finish(&context.folder)
}

/// A file that sets gdb's logs up itself would fail if ours were on.
fn aids_for(script: &ExpFile, aids: &DebuggingAids) -> Result<DebuggingAids> {
    if aids.log_topics.is_empty() {
        return Ok(aids.clone());
    }
    let text = files::read_text(&script.testsuite.join(&script.path))?;
    Ok(
        match re!(r"\b(?:set|show|with) (?:debug|logging)\b").is_match(&text) {
            true => aids.without_logs(),
            false => aids.clone(),
        },
    )
}
