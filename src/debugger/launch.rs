//! How a debugger or a program is started.

use std::ffi::OsString;
use std::fs::File;
use std::process::Command;

use rustix::termios::{LocalModes, OutputModes};

use super::framer::PROMPT_SETTING;
use super::terminal::Terminal;
use super::{Debugger, MiDebugger, Process, Session};
use crate::error::IoContext;
use crate::event::Speaker;
use crate::targets::Target;
use crate::text::{command_line, quote};
use crate::{Cx, Error, Executable, Need, Result, files, system};

/// A debugger reads its symbols before the first prompt, which may take this many replies' time.
const START_UP: u32 = 6;

/// A debugger or a program that has not been started yet.
#[must_use]
pub struct Launch {
    cx: Cx,
    executable: Option<Executable>,
    arguments: Vec<OsString>,
    variables: Vec<(String, String)>,
    debugger_arguments: Vec<String>,
    non_stop: bool,
}

/// What every debugger of `target` starts with.
pub(crate) fn usual_arguments(target: &Target) -> Vec<String> {
    let usual = ["-nw", "-nx", "-q"].map(String::from);
    usual
        .into_iter()
        .chain(target.debugger.arguments.iter().cloned())
        .collect()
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

    /// Adds an argument for the debugger.
    pub fn debugger_arg(mut self, argument: impl Into<String>) -> Self {
        self.debugger_arguments.push(argument.into());
        self
    }

    /// Chooses non-stop mode, which must be done before the program starts.
    pub fn non_stop(mut self, non_stop: bool) -> Self {
        self.non_stop = non_stop;
        self
    }

    /// Leases the case's GPUs, and starts the debugger.
    #[track_caller]
    pub fn debug(self) -> Result<Debugger> {
        let mut session = self.start_debugger(false)?;
        let deadline = session.host.deadline(START_UP);
        let (greeting, _) = session
            .reply_by(deadline)?
            .ok_or_else(|| session.give_up(deadline, "the first prompt"))?;
        if greeting.contains("Traceback (most recent call last)") {
            return Err(Error::unexpected(
                "that the debugger's scripts load",
                greeting,
            ));
        }
        let sources = self
            .executable
            .map(|executable| executable.sources)
            .unwrap_or_default();
        Ok(Debugger::new(&self.cx, session, sources))
    }

    /// Like [`debug`](Self::debug), speaking GDB/MI.
    #[track_caller]
    pub fn debug_mi(self) -> Result<MiDebugger> {
        let session = self.start_debugger(true)?;
        let sources = self
            .executable
            .map(|executable| executable.sources)
            .unwrap_or_default();
        MiDebugger::start(session, sources, START_UP)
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
        let host = self.cx.host();
        host.note_site();
        host.last_command.take();
        let executable = self
            .executable
            .as_ref()
            .ok_or_else(|| Error::Setup("there is no program to start".into()))?;
        let holding = host.hold()?;
        let mut words = wrapper
            .iter()
            .map(OsString::from)
            .chain([executable.path.clone().into()]);
        let mut command = host.command(words.next().unwrap_or_default());
        command
            .args(words)
            .args(&self.arguments)
            .envs(self.variables.iter().cloned());
        Process::spawn(host, holding, command)
    }

    #[track_caller]
    fn start_debugger(&self, speaks_mi: bool) -> Result<Session> {
        let host = self.cx.host();
        host.note_site();
        host.last_command.take();
        let holding = host.hold()?;
        let output = host.new_program_output()?;

        let by_hand = self.debugger_command(speaks_mi, &[]);
        host.say(Speaker::Driver, &format!("{}\n", command_line(&by_hand)));
        let replay = self.write_replay_files(&by_hand)?;
        let prompt = format!("set prompt {PROMPT_SETTING}");
        let ours = ["--tty", &output.pty.path.to_string_lossy(), "-iex", &prompt].map(String::from);
        let terminal = Terminal::spawn(
            self.debugger_command(speaks_mi, &ours[..if speaks_mi { 2 } else { 4 }]),
        )?;
        // Long replies come sooner with no CR added, and Ctrl-C must not discard what is unread.
        // If the debugger has died already, reading from it will say so.
        let _ = system::change_modes(&terminal, |modes| {
            modes.output_modes.remove(OutputModes::OPOST);
            modes.local_modes.insert(LocalModes::NOFLSH);
        });
        let mut session = Session::new(host.clone(), holding, terminal, output, replay);
        session.is_non_stop = self.non_stop;
        session.uses_readline = !speaks_mi;
        Ok(session)
    }

    fn debugger_command(&self, speaks_mi: bool, extra: &[String]) -> Command {
        let target = &self.cx.host().setup.target;
        let mut command = self.cx.host().command(&target.debugger.program);
        command
            .envs(self.variables.iter().cloned())
            .args(usual_arguments(target));
        let settings = ["set height 0", "set width 0", "set interactive-mode on"];
        for setting in settings
            .into_iter()
            .chain(self.non_stop.then_some("set non-stop on"))
        {
            command.args(["-iex", setting]);
        }
        command
            .args(speaks_mi.then_some("-i=mi"))
            .args(extra)
            .args(&self.debugger_arguments);
        if let Some(executable) = &self.executable {
            command
                .arg("--args")
                .arg(&executable.path)
                .args(&self.arguments);
        }
        command
    }

    /// `gdb.cmd` and `gdb.in`; for later debuggers of the case, `gdb.cmd.1` and so on.
    fn write_replay_files(&self, command: &Command) -> Result<File> {
        let host = self.cx.host();
        let number = host
            .debuggers_started
            .replace(host.debuggers_started.get() + 1);
        let path = |name: &str| {
            host.setup.out_dir.join(if number == 0 {
                name.into()
            } else {
                format!("{name}.{number}")
            })
        };
        let variables = command
            .get_envs()
            .filter_map(|(name, value)| Some(format!("{}={} ", name.display(), quote(value?))));
        files::replace(
            &path("gdb.cmd"),
            format!(
                "env -i {}{}\n",
                variables.collect::<String>(),
                command_line(command)
            ),
        )?;
        File::create(path("gdb.in")).cannot_at("write", &path("gdb.in"))
    }
}
