//! Passes what the user types to the debugger, and notes what each line did.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::cli::say;
use crate::debugger::Ending;
use crate::error::IoContext;
use crate::{Cx, Debugger, Dim3, Result, Stop, parse};

/// A wave's work-group, and its index there.
pub(super) type WavePlace = (Dim3, u32);

pub(super) struct Heard {
    pub command: String,
    pub reply: String,
    pub stop: Option<Stop>,
    /// The selected wave afterwards, and how many waves there were.
    pub wave: Option<WavePlace>,
    pub wave_count: usize,
}

const RESUMING: [&str; 16] = [
    "r", "run", "start", "c", "cont", "continue", "n", "next", "s", "step", "fin", "finish", "u",
    "until", "advance", "ni",
];

/// Returns when the user quits. What was heard before an error stays in `heard`.
pub(super) fn listen(cx: &Cx, heard: &mut Vec<Heard>) -> Result<()> {
    let ctrl_c = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, ctrl_c.clone())
        .cannot("catch Ctrl-C")?;
    let (mut gdb, mut output_shown) = (cx.debug()?, 0);
    let dialect = cx.host().setup.target.backend().dialect();
    while let Some(typed) = prompt("(gdb) ")? {
        let repeated = heard.last().filter(|last| {
            typed.is_empty() && last.stop.is_some() && !last.command.starts_with('r')
        });
        let command = repeated.map_or(typed, |last| last.command.clone());
        let verb = command.split_whitespace().next().unwrap_or("");
        if ["q", "quit", "exit"].contains(&verb) {
            break;
        }
        if command.ends_with('&') || ["define", "commands", "if", "while"].contains(&verb) {
            say!("`record` cannot keep such a command; add it to the case afterwards.");
            continue;
        }
        let answered = if command.is_empty() {
            None
        } else {
            converse(&mut gdb, &command, &ctrl_c)?
        };
        let output = gdb.program_output()?;
        print!(
            "{}",
            &output[std::mem::replace(&mut output_shown, output.len())..]
        );
        let Some(reply) = answered else { continue };

        let reported = || {
            dialect
                .stops(&reply)
                .pop()
                .map(|report| report.stop)
                .or_else(|| dialect.step_end(&reply))
        };
        let stop = if RESUMING.contains(&verb) || ["si", "stepi", "nexti"].contains(&verb) {
            reported()
        } else {
            None
        };
        let is_mistake = [
            "Undefined ",
            "No symbol ",
            "A syntax error",
            "The program is not being run",
        ]
        .iter()
        .any(|start| reply.starts_with(start));
        if is_mistake
            || (matches!(verb, "b" | "break" | "tbreak") && parse::breakpoint(&reply).is_err())
        {
            continue;
        }
        let waves = gdb.waves()?;
        let wave = waves
            .iter()
            .find(|thread| thread.current)
            .and_then(|thread| thread.wave?.group.zip(thread.wave?.index));
        heard.push(Heard {
            command,
            reply,
            stop,
            wave,
            wave_count: waves.len(),
        });
    }
    Ok(())
}

/// The reply, or `None` if the user declined a question.
fn converse(gdb: &mut Debugger, command: &str, ctrl_c: &AtomicBool) -> Result<Option<String>> {
    let (mut line, mut whole, mut was_declined) = (command.to_owned(), String::new(), false);
    loop {
        let (reply, ending) = gdb.converse(&line, ctrl_c)?;
        whole += &reply;
        if ending == Ending::Prompt {
            print!("{reply}");
            return Ok(Some(whole).filter(|_| !was_declined));
        }
        line = prompt(&reply)?.unwrap_or_else(|| {
            if ending == Ending::Question {
                "n"
            } else {
                "end"
            }
            .into()
        });
        was_declined = !line.starts_with(['y', 'Y']);
    }
}

fn prompt(text: &str) -> Result<Option<String>> {
    print!("{text}");
    std::io::stdout().flush().cannot("write standard output")?;
    let mut line = String::new();
    let count = std::io::stdin()
        .read_line(&mut line)
        .cannot("read standard input")?;
    Ok((count > 0).then(|| line.trim().into()))
}
