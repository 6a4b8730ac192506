//! `hang`: attaches to each process in turn, looks, and detaches. The processes have their GPUs
//! already, so it takes no lease, and it needs no compiler.

use std::path::Path;
use std::rc::Rc;

use crate::gdb::session::{Channel, DebuggerLaunch, Dialogue, Interface, Session};
use crate::gdb::transport::{DebuggerTerminal, Terminals};
use crate::hang::{Hang, Rank};
use crate::machine::target::DebuggerTool;
use crate::results::log::Log;
use crate::sys::cache::Cache;
use crate::sys::command_error::{CommandError, CommandResult, fail_if, refuse};
use crate::sys::console::{complain, say};
use crate::sys::environment::Environment;
use crate::sys::error::{IoContext, Result};
use crate::sys::job_clock::Clock;
use crate::sys::limits::{Limits, ReadMode};
use crate::sys::system;
use crate::sys::text::{one_line, printable};
use crate::targets::{self, Backend, TargetOptions};

struct HangInspector {
    limits: Limits,
    read_mode: ReadMode,
    backend: &'static dyn Backend,
    debugger: DebuggerTool,
    environment: Environment,
}

pub(crate) fn inspect(
    pids: &[u32],
    options: &TargetOptions,
    cache: &Cache,
    limits: Limits,
    read_mode: ReadMode,
) -> CommandResult {
    if let Some(gone) = pids
        .iter()
        .find(|pid| !Path::new(&format!("/proc/{pid}")).exists())
    {
        return refuse(format!("there is no process {gone}"));
    }
    if let Some(why) = system::why_no_attaching() {
        return refuse(why);
    }
    let (backend, _) = targets::choose(options, cache)?;
    let (debugger, environment) = backend.debugger(options, cache)?;
    say!(
        "Target {} ({})",
        backend.name(),
        one_line(&debugger.version)
    );
    let inspector = HangInspector {
        limits,
        read_mode,
        backend,
        debugger,
        environment,
    };

    let mut ranks: Vec<Rank> = Vec::new();
    let mut has_failed = false;
    for &pid in pids {
        if ranks.iter().any(|rank| rank.pid == pid) {
            continue;
        }
        match inspector.sample(pid) {
            Ok(rank) => ranks.push(rank),
            Err(error) => {
                complain!("error: process {pid}: {}", printable(&error.to_string()));
                has_failed = true;
            }
        }
    }
    if ranks.is_empty() {
        return Err(CommandError::NothingTested);
    }
    let hang = Hang::new(ranks);
    say!("{}", hang.to_string().trim_end());
    if !hang.has_callers() {
        return Err(CommandError::NothingTested);
    }
    fail_if(has_failed)
}

impl HangInspector {
    fn sample(&self, pid: u32) -> Result<Rank> {
        let folder = tempfile::tempdir().cannot("create a temporary folder")?;
        let mut session = self.start(folder.path())?;
        session.attach(pid)?;
        let waves = Rank::read_waves(&mut session);
        session.detach()?;
        session.quit()?;
        Ok(Rank {
            pid,
            number: Rank::number_of(pid),
            waves: waves?,
            has_callers: !self.debugger.is_upstream,
        })
    }

    fn start(&self, folder: &Path) -> Result<Session> {
        let launch = DebuggerLaunch {
            debugger: &self.debugger,
            environment: &self.environment,
            folder,
            interface: Interface::CommandLine,
            arguments: &[],
        };
        let log = Rc::new(Log::new(std::io::sink()));
        let terminals = Terminals::new(log.clone());
        let terminal =
            DebuggerTerminal::spawn(|program| launch.driven(program), &terminals, self.read_mode)?;
        let clock = Clock::start(self.limits, None);
        let dialect = self.backend.dialect().into();
        let mut session = Session::new(Channel::new(
            Box::new(terminal),
            launch.interface,
            dialect,
            clock,
            log,
        ));
        session.await_first_prompt()?;
        Ok(session)
    }
}
