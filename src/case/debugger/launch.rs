//! How a debugger or a program is started.

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use super::running::RunningDebugger;
use super::{Debugger, MiDebugger, Process};
use crate::case::Cx;
use crate::compile::program::Executable;
use crate::gdb::session::{Channel, Dialogue, Interface, MiSession, Session};
use crate::job::DebuggingAids;
use crate::job::gpu_access::SharedLease;
use crate::machine::need::Need;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};

/// A debugger or a program that has not been started yet.
#[must_use]
pub struct Launch {
    cx: Cx,
    executable: Option<Executable>,
    arguments: Vec<OsString>,
    variables: Vec<(String, String)>,
    debugger_arguments: Vec<String>,
    non_stop: bool,
    aids: DebuggingAids,
}

impl Launch {
    pub(crate) fn new(cx: &Cx, executable: Option<&Executable>) -> Self {
        Self {
            cx: cx.clone(),
            executable: executable.cloned(),
            arguments: Vec::new(),
            variables: Vec::new(),
            debugger_arguments: Vec::new(),
            non_stop: false,
            aids: cx.context().settings.aids.clone(),
        }
    }

    /// Adds an argument for the program.
    pub fn arg(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Sets a variable for the program.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Sets `HIP_ENABLE_DEFERRED_LOADING`. With it off, device code loads as the program starts, and
    /// not at the first launch.
    pub fn deferred_loading(self, is_on: bool) -> Self {
        self.env("HIP_ENABLE_DEFERRED_LOADING", if is_on { "1" } else { "0" })
    }

    /// Adds an argument for the debugger.
    pub fn debugger_arg(mut self, argument: impl Into<String>) -> Self {
        self.debugger_arguments.push(argument.into());
        self
    }

    /// Says that the case uses `set debug` or `set logging` itself, so `--debug-log` leaves this
    /// debugger alone.
    pub fn with_own_logging(mut self) -> Self {
        self.aids = self.aids.without_logs();
        self
    }

    /// Chooses non-stop mode, which must be done before the program starts.
    pub fn non_stop(mut self, non_stop: bool) -> Self {
        self.non_stop = non_stop;
        self
    }

    /// Starts the debugger. The case's GPUs are leased before the first command that could use one.
    #[track_caller]
    pub fn debug(self) -> Result<Debugger> {
        let running = self.start_debugger(Interface::CommandLine, Session::new)?;
        running.dialogue().await_first_prompt()?;
        let names_the_mode = |argument: &String| argument.contains("non-stop");
        if self.non_stop || self.more_arguments().any(names_the_mode) {
            running.dialogue().ask_for_stop_mode()?;
        }
        self.cx.0.takeover.keep(running.clone());
        Ok(Debugger {
            gathered: None,
            sources: self.sources(),
            cx: self.cx,
            running,
        })
    }

    /// Like [`debug`](Self::debug), speaking GDB/MI.
    #[track_caller]
    pub fn debug_mi(self) -> Result<MiDebugger> {
        let running = self.start_debugger(Interface::Mi, MiSession::new)?;
        running.dialogue().await_first_prompt()?;
        self.cx.0.takeover.keep(running.clone());
        Ok(MiDebugger {
            sources: self.sources(),
            cx: self.cx,
            running,
        })
    }

    /// Leases the case's GPUs, and starts the program with no debugger.
    #[track_caller]
    pub fn spawn(self) -> Result<Process> {
        self.spawn_under(&[])
    }

    /// Like [`spawn`](Self::spawn), as this many ranks under `mpirun`, all on this machine.
    #[track_caller]
    pub fn spawn_ranks(self, ranks: u32) -> Result<Process> {
        self.cx.require(Need::Mpi)?;
        let ranks = ranks.to_string();
        let local = [
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "-np",
            &ranks,
        ];
        // No remote shell, and no network but the loopback.
        let this = self
            .env("OMPI_MCA_plm", "isolated")
            .env("OMPI_MCA_btl", "self,vader")
            .env("OMPI_MCA_pml", "ob1");
        this.env("OMPI_MCA_oob_tcp_if_include", "lo")
            .spawn_under(&local)
    }

    #[track_caller]
    fn spawn_under(self, wrapper: &[&str]) -> Result<Process> {
        self.cx.note_site();
        let Some(executable) = &self.executable else {
            return Err(Error::Setup("there is no program to start".into()));
        };
        let mut words: Vec<OsString> = wrapper.iter().map(OsString::from).collect();
        words.push(executable.path.clone().into());
        let lease = self.cx.context().gpus.lease()?;
        let mut command = self.environment(&lease).command(&words[0]);
        command.args(&words[1..]).args(&self.arguments);
        Process::spawn(self.cx.context(), lease, command)
    }

    #[track_caller]
    fn start_debugger<D: Dialogue + 'static>(
        &self,
        interface: Interface,
        dialogue: fn(Channel) -> D,
    ) -> Result<Rc<RunningDebugger<D>>> {
        self.cx.note_site();
        let mut arguments: Vec<OsString> = Vec::new();
        if self.non_stop {
            arguments.extend(["-iex".into(), "set non-stop on".into()]);
        }
        arguments.extend(self.debugger_arguments.iter().map(OsString::from));
        if let Some(executable) = &self.executable {
            arguments.extend(["--args".into(), executable.path.clone().into()]);
            arguments.extend(self.arguments.iter().cloned());
        }
        let context = self.cx.context();
        // An argument such as `--pid` may reach a GPU before the first prompt.
        let lease = match self.more_arguments().next().is_none() {
            true => context.gpus.promise()?,
            false => context.gpus.lease()?,
        };
        let environment = self.environment(&lease);
        let (context, promised) = (context.clone(), lease.clone());
        let aids = self.aids.clone();
        let start = move || {
            let mut channel = context.start_debugger(interface, &environment, &arguments, &aids)?;
            let promised = promised.clone();
            channel.guard_gpus_with(Box::new(move || promised.take()));
            Ok(dialogue(channel))
        };
        RunningDebugger::start(&self.cx, Box::new(start), lease)
    }

    /// Those that the case and the user give the debugger.
    fn more_arguments(&self) -> impl Iterator<Item = &String> {
        self.debugger_arguments.iter().chain(&self.aids.arguments)
    }

    fn environment(&self, lease: &SharedLease) -> Environment {
        let mut environment = self.cx.context().environment(lease);
        environment.0.extend(self.variables.iter().cloned());
        environment
    }

    fn sources(&self) -> Vec<PathBuf> {
        match &self.executable {
            Some(executable) => executable.sources.clone(),
            None => Vec::new(),
        }
    }
}
