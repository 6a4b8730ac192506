//! Passes what the user types to the debugger, and notes what each command did.

use std::fs::File;
use std::io::{BufRead, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use regex::Regex;
use signal_hook::consts::SIGINT;

use crate::case::Cx;
use crate::case::debugger::Debugger;
use crate::gdb::model::Stop;
use crate::gdb::session::Ending;
use crate::script::GridItem;
use crate::script::command::{CommandKind, refusal};
use crate::sys::console::{print_now, say};
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::job_clock::Deadline;

const LOOK_FOR_CTRL_C: Duration = Duration::from_millis(100);

/// One command of the user's, and what came of it.
#[derive(Default)]
pub(super) struct TypedCommand {
    pub command: String,
    /// The lines that followed `define` or `commands`, up to the last `end`.
    pub body: Option<Vec<String>>,
    /// Whether it asked a question, to which the user said yes.
    pub was_confirmed: bool,
    pub reply: String,
    pub stop: Option<Stop>,
    /// What was selected afterwards. `None` for a host thread.
    pub selected: Option<GridItem>,
}

pub(super) struct UserPrompt<'a> {
    pub cx: &'a Cx,
    /// Gets each line before the debugger does, so that nothing can end us with a line unsaved.
    pub typed: File,
    /// The name under which the user knows the program, and that of its copy.
    pub users_file: &'a str,
    pub copys_file: &'a str,
}

impl UserPrompt<'_> {
    /// Returns when the user quits.
    pub fn run(&mut self, gdb: &mut Debugger) -> Result<Vec<TypedCommand>> {
        let ctrl_c = Arc::new(AtomicBool::new(false));
        let is_over = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(SIGINT, ctrl_c.clone()).cannot("catch Ctrl-C")?;
        signal_hook::flag::register_conditional_default(SIGINT, is_over.clone())
            .cannot("catch Ctrl-C")?;
        let exchanges = self.take_commands(gdb, &ctrl_c);
        is_over.store(true, Ordering::Relaxed);
        exchanges
    }

    fn take_commands(
        &mut self,
        gdb: &mut Debugger,
        ctrl_c: &AtomicBool,
    ) -> Result<Vec<TypedCommand>> {
        let users_file = format!(r"(^|[ '])(?:\S*/)?{}('?:)", regex::escape(self.users_file));
        let users_file =
            Regex::new(&users_file).map_err(|error| Error::Setup(error.to_string()))?;
        let mut exchanges: Vec<TypedCommand> = Vec::new();
        let mut output_shown = 0;
        while let Some(typed) = self.read_line("(gdb) ")? {
            let command = match exchanges.last() {
                Some(last) if typed.is_empty() && CommandKind::of(&last.command).repeats() => {
                    last.command.clone()
                }
                _ => {
                    let copys_file = format!("${{1}}{}$2", self.copys_file);
                    users_file.replace_all(&typed, copys_file).into_owned()
                }
            };
            let kind = CommandKind::of(&command);
            if kind == CommandKind::Quit {
                break;
            }
            if command.is_empty() || command.starts_with('#') {
                continue;
            }
            if let Some(why) = refusal(&command) {
                say!("`record` cannot take this: {why}.");
                continue;
            }

            let exchange = self.converse(gdb, command, ctrl_c)?;
            let output = gdb.program_output()?;
            print_now(&output[output_shown..])?;
            output_shown = output.len();
            if let Some(mut exchange) = exchange {
                exchange.stop = self.stop_in(&exchange.reply, kind);
                exchange.selected = self.selected_item(gdb)?;
                exchanges.push(exchange);
            }
        }
        Ok(exchanges)
    }

    /// `None` if the user declined a question.
    fn converse(
        &mut self,
        gdb: &mut Debugger,
        command: String,
        ctrl_c: &AtomicBool,
    ) -> Result<Option<TypedCommand>> {
        let mut exchange = TypedCommand::default();
        let mut line = command.clone();
        let mut was_declined = false;
        loop {
            let (reply, ending) = send(gdb, &line, ctrl_c)?;
            exchange.reply += &reply;
            match ending {
                Ending::Prompt => {
                    print_now(&reply)?;
                    break;
                }
                Ending::Question => {
                    line = self.read_line(&reply)?.unwrap_or("n".into());
                    was_declined = !line.starts_with(['y', 'Y']);
                    exchange.was_confirmed = !was_declined;
                }
                Ending::InnerPrompt => {
                    line = self.read_line(&reply)?.unwrap_or("end".into());
                    exchange.body.get_or_insert_default().push(line.clone());
                }
            }
        }
        if was_declined {
            return Ok(None);
        }
        if let Some(body) = &mut exchange.body {
            body.pop();
        }
        exchange.command = command;
        Ok(Some(exchange))
    }

    fn stop_in(&self, reply: &str, kind: CommandKind) -> Option<Stop> {
        let dialect = self.cx.context().settings.backend().dialect();
        match dialect.stops(reply).pop() {
            Some(report) => Some(report.stop),
            // `frame` and `up` print just what the end of a step does.
            None if kind.resumes() => dialect.step_end(reply),
            None => None,
        }
    }

    fn selected_item(&self, gdb: &mut Debugger) -> Result<Option<GridItem>> {
        let selected = gdb.waves()?.into_iter().find(|thread| thread.current);
        let Some(wave) = selected.and_then(|thread| thread.wave) else {
            return Ok(None);
        };
        let lane = gdb.focus()?.lane.map_or(0, |lane| lane.index);
        Ok(wave.group.zip(wave.index).map(|(group, wave)| GridItem {
            group,
            index: wave * self.cx.wave_size() + lane,
        }))
    }

    /// `None` at the end of the input.
    fn read_line(&mut self, prompt: &str) -> Result<Option<String>> {
        print_now(prompt)?;
        let mut bytes = Vec::new();
        let read = std::io::stdin().lock().read_until(b'\n', &mut bytes);
        if read.cannot("read standard input")? == 0 {
            return Ok(None);
        }
        self.typed.write_all(&bytes).cannot("save what you typed")?;
        // To the debugger, a tab is the key that completes a word.
        let line = String::from_utf8_lossy(&bytes).replace('\t', " ");
        Ok(Some(line.trim_start_matches('\u{feff}').trim().into()))
    }
}

/// Waits for the reply with no limit. Setting `ctrl_c` interrupts the debugger.
fn send(gdb: &mut Debugger, line: &str, ctrl_c: &AtomicBool) -> Result<(String, Ending)> {
    let mut session = gdb.begin();
    ctrl_c.store(false, Ordering::Relaxed);
    session.send_command(line)?;
    loop {
        if let Some(reply) = session.reply_by(Deadline::after(LOOK_FOR_CTRL_C))? {
            return Ok(reply);
        }
        if ctrl_c.swap(false, Ordering::Relaxed) {
            session.press_ctrl_c()?;
        }
    }
}
