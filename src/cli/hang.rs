//! `hang`: attaches to each process in turn, looks, and detaches. The processes have their GPUs
//! already, so it takes no lease, and it needs no compiler.

use std::path::Path;
use std::rc::Rc;

use super::App;
use crate::gdb::session::{Channel, DebuggerLaunch, Dialogue, Interface, Session};
use crate::gdb::transport::{DebuggerTerminal, Terminals};
use crate::hang::{Hang, Rank};
use crate::machine::target::DebuggerTool;
use crate::results::log::Log;
use crate::sys::console::say;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::job_clock::Clock;
use crate::sys::system;
use crate::sys::text::{one_line, printable};
use crate::targets::{self, Backend};

struct Inspector<'a> {
    app: &'a App,
    backend: &'static dyn Backend,
    debugger: DebuggerTool,
    environment: Environment,
}

pub(super) fn hang(app: &App, pids: &[u32]) -> Result<u8> {
    if let Some(gone) = pids
        .iter()
        .find(|pid| !Path::new(&format!("/proc/{pid}")).exists())
    {
        return Err(Error::Setup(format!("there is no process {gone}")));
    }
    if let Some(why) = system::why_no_attaching() {
        return Err(Error::Setup(why));
    }
    let cache = app.cache()?;
    let (backend, _) = targets::choose(&app.target, &cache)?;
    let (debugger, environment) = backend.debugger(&app.target, &cache)?;
    say!(
        "Target {} ({})",
        backend.name(),
        one_line(&debugger.version)
    );
    let inspector = Inspector {
        app,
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
                eprintln!("error: process {pid}: {}", printable(&error.to_string()));
                has_failed = true;
            }
        }
    }
    if ranks.is_empty() {
        return Ok(super::NOTHING_TESTED);
    }
    say!("{}", Hang::new(ranks).to_string().trim_end());
    Ok(has_failed.into())
}

impl Inspector<'_> {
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
        let terminal = DebuggerTerminal::spawn(
            |program| launch.driven(program),
            &terminals,
            self.app.run.check_type,
        )?;
        let clock = Clock::start(self.app.limits(None), None);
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
