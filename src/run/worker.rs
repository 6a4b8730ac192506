//! The two processes of a case. The worker runs it. The supervisor outlives the worker, and then
//! kills all that is left; it does the same if the runner dies, however that happens.

use std::fs::File;
use std::io::stdin;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::case::CaseSetup;
use crate::error::IoContext;
use crate::event::EventWriter;
use crate::system::{self, Watched};
use crate::{Case, Cx, Error, Exit, Program, Result};

/// Holds a [`WorkOrder`]. A process that has it is a case's, whatever its arguments.
pub(crate) const SETUP_VARIABLE: &str = "GDBCASES_WORK_ORDER";
const INSIDE_EMULATOR: &str = "--inside-emulator";
/// SIGKILL would strand an emulated GPU, so mirage is asked first.
const EMULATOR_GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WorkOrder {
    pub case: String,
    /// Instead of a case, runs this known-good program.
    pub sanity_program: Option<String>,
    pub setup: CaseSetup,
}

/// If this process was started for a case, runs it and returns the exit code.
pub(crate) fn serve(cases: &[Case]) -> Option<Result<u8>> {
    let order =
        serde_json::from_str(&std::env::var(SETUP_VARIABLE).ok()?).cannot("read a work order");
    let is_inside = std::env::args_os().any(|argument| argument == INSIDE_EMULATOR);
    Some(order.and_then(|order| {
        if is_inside {
            work(order, cases)
        } else {
            supervise(order, cases)
        }
    }))
}

fn supervise(order: WorkOrder, cases: &[Case]) -> Result<u8> {
    system::adopt_orphans()?;
    let target = &order.setup.target;
    let is_emulated = target.emulator.is_some();
    let child = match &target.emulator {
        Some(emulator) => {
            let mut mirage = emulator.command(
                &target.environment,
                &std::env::current_exe().cannot("find this program")?,
            );
            mirage.envs(
                std::env::vars_os()
                    .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GDBCASES_")),
            );
            mirage
                .arg(INSIDE_EMULATOR)
                .stdin(Stdio::null())
                .spawn()
                .cannot("start mirage")?
                .id()
        }
        // SAFETY: this process has one thread, so its child may do anything.
        None => match unsafe { libc::fork() } {
            0 => return work(order, cases),
            -1 => return Err(std::io::Error::last_os_error()).cannot("start a case's process"),
            child => child.unsigned_abs(),
        },
    };

    let (signals, handler) = UnixStream::pair().cannot("create a socket")?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let registered = handler
            .try_clone()
            .and_then(|handler| signal_hook::low_level::pipe::register(signal, handler));
        registered.cannot("catch a signal")?;
    }
    let (watched, pid) = (Watched::new(child)?, Pid::from_raw(child.cast_signed()));
    // Standard input is a pipe that the runner never writes to, so it wakes us only by closing.
    let has_ended = system::wait_to_read(
        &[watched.as_fd(), stdin().as_fd(), signals.as_fd()],
        system::never(),
    )[0];
    if let Some(pid) = pid.filter(|_| is_emulated && !has_ended) {
        let _ = process::kill_process(pid, Signal::TERM);
        watched.wait_until(Instant::now() + EMULATOR_GRACE);
    }
    let status = process::waitpid(pid, WaitOptions::NOHANG).ok().flatten();
    system::kill_descendants();
    let status = ExitStatus::from_raw(status.map_or(libc::SIGKILL, |(_, status)| status.as_raw()));
    if !status.success() {
        eprintln!("the case's process {}", system::exit_of(status));
    }
    Ok(u8::from(!status.success()))
}

fn work(order: WorkOrder, cases: &[Case]) -> Result<u8> {
    system::adopt_orphans()?;
    process::set_parent_process_death_signal(Some(Signal::KILL)).cannot("follow the supervisor")?;
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT, libc::SIGALRM] {
        // SAFETY: the default action runs none of our code. Programs would inherit an ignored
        // signal, as under nohup.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // Events alone go to the runner's pipe, whatever the case prints.
    let events = File::from(
        std::io::stdout()
            .as_fd()
            .try_clone_to_owned()
            .cannot("keep the event pipe")?,
    );
    rustix::stdio::dup2_stdout(std::io::stderr()).cannot("redirect the case's output")?;
    rustix::stdio::dup2_stdin(File::open("/dev/null").cannot("open /dev/null")?)
        .cannot("close the case's input")?;

    let WorkOrder {
        case,
        sanity_program,
        setup,
    } = order;
    if let Some(program) = sanity_program {
        let sanity = Case::new("sanity-check", |_| Ok(()));
        Cx::new(&sanity, setup, EventWriter::new(events)).execute(|cx| {
            let mut running = cx.launch(&cx.build(&Program::new(program))?).spawn()?;
            let exit = running.wait()?;
            let output = running.output()?;
            cx.judge("a known-good kernel runs", exit == Exit::Code(0), || {
                ("a normal exit".into(), format!("{output}[it {exit}]"))
            });
            Ok(())
        });
        return Ok(0);
    }
    let case = cases
        .iter()
        .find(|known| known.name == case)
        .ok_or_else(|| Error::Setup(format!("there is no case {case}")))?;
    Cx::new(case, setup, EventWriter::new(events)).execute(case.body);
    Ok(0)
}
