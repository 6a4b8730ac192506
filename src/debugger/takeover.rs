//! `--interactive`: gives the user the live debugger.

use std::io::{Read, Write};
use std::os::fd::AsFd;

use super::Session;
use super::evidence::CTRL_C;
use crate::event::Check;
use crate::system::{self, RawMode};
use crate::{Result, report};

/// Returns when the debugger has ended.
pub(crate) fn hand_over(session: &mut Session, failed: &Check) {
    let Ok(mut user) = RawMode::enter() else {
        return;
    };
    let verdict = format!(
        "\n{}: {}\n{}",
        failed.verdict,
        failed.name,
        report::explain(failed)
    );
    let news = match prepare(session) {
        Ok(()) => "The debugger is yours. `quit` ends it and the case.\n(gdb) ".into(),
        Err(error) => format!("The debugger cannot be handed over: {error}\n"),
    };
    if write!(user.terminal, "{verdict}{news}").is_ok() && session.broken.is_none() {
        relay(session, &mut user);
    }
    session.broken = Some("the user took it over".into());
}

fn prepare(session: &mut Session) -> Result<()> {
    // After a timeout, gathering the evidence has brought the prompt back.
    session.broken = None;
    if session.is_busy {
        session.press(CTRL_C)?;
        session.read_reply()?;
    }
    // Readline restores the modes that it found, so they are changed while it is not reading.
    session.ask_nothing("shell stty echo").map(drop)
}

fn relay(session: &mut Session, user: &mut RawMode) {
    let mut buffer = [0; 4096];
    loop {
        let program = &session.output.pty.master;
        let files = [
            user.terminal.as_fd(),
            program.as_fd(),
            session.terminal.process.as_fd(),
            session.terminal.as_fd(),
        ];
        let ready = system::wait_to_read(&files, system::never());
        let printed = rustix::io::read(program, &mut buffer).unwrap_or(0);
        let mut shown = buffer[..printed].to_vec();
        let said = session.terminal.read(&mut buffer);
        shown.extend(buffer[..said].iter().filter(|&&byte| byte != 0x1f));
        if user.terminal.write_all(&shown).is_err() || (ready[2] && said == 0) {
            return;
        }
        if ready[0] {
            let Ok(typed @ 1..) = user.terminal.read(&mut buffer) else {
                return;
            };
            session.terminal.write(&buffer[..typed]);
        }
    }
}
