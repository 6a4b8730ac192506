//! A step of a recorded case. Each is carried out and written as Rust side by side, so that the
//! module does what was tried.

use super::listen::WavePlace;
use crate::{Cx, Debugger, Dim3, Exit, Location, Result, StopReason, marker};

pub(super) enum Place {
    AsTyped(String),
    Marker(String),
}

pub(super) enum Step {
    /// `wave` makes the next run stop in the wave that this one happened to.
    Break {
        place: Place,
        condition: Option<String>,
        wave: Option<WavePlace>,
        once: bool,
    },
    Resume {
        name: String,
        command: String,
        marker: Option<String>,
    },
    Exit {
        name: String,
        command: String,
        code: i32,
    },
    Interrupt(String),
    SelectWave(Dim3, u32),
    Snapshot {
        name: String,
        command: String,
    },
    Send(String),
}

/// Such a command's reply depends on the wave size.
fn lists_lanes(command: &str) -> bool {
    command.contains("lanes") || command.contains("lane apply")
}

impl Step {
    pub fn perform(&self, cx: &Cx, gdb: &mut Debugger) -> Result<()> {
        match self {
            Self::Break {
                place,
                condition,
                wave,
                once,
            } => {
                let location = match place {
                    Place::AsTyped(typed) => Location::from(typed.as_str()),
                    Place::Marker(text) => marker(text),
                };
                let in_wave = wave.map(|(group, index)| gdb.wave_condition(group, index));
                let point = match (in_wave, condition) {
                    (None, None) => gdb.break_at(location)?,
                    (Some(wave), Some(own)) => {
                        gdb.break_if(location, &format!("{wave} && ({own})"))?
                    }
                    (Some(only), None) => gdb.break_if(location, &only)?,
                    (None, Some(only)) => gdb.break_if(location, only)?,
                };
                if *once {
                    gdb.quietly(&format!("enable delete {}", point.number))
                } else {
                    Ok(())
                }
            }
            Self::Resume {
                name,
                command,
                marker,
            } => {
                let stop = gdb.resume(command)?;
                marker
                    .as_ref()
                    .map_or(Ok(()), |marker| gdb.check_at(name, &stop, marker))
            }
            Self::Exit {
                name,
                command,
                code,
            } => {
                cx.check_eq(
                    name,
                    gdb.resume(command)?.reason,
                    StopReason::Exited(Exit::Code(*code)),
                );
                Ok(())
            }
            Self::Interrupt(command) => gdb
                .in_background(command)
                .and_then(|_| gdb.interrupt())
                .map(drop),
            Self::SelectWave(group, index) => gdb.select_wave(*group, *index).map(drop),
            Self::Snapshot { name, command } => {
                let text = gdb.transcript(&[command])?;
                if lists_lanes(command) {
                    cx.snapshot_by_wave_size(name, &text)
                } else {
                    cx.snapshot(name, &text)
                }
                Ok(())
            }
            Self::Send(command) => gdb.command_agreeing(command).map(drop),
        }
    }

    pub fn rust(&self) -> String {
        match self {
            Self::Break {
                place,
                condition,
                wave,
                once,
            } => {
                let location = match place {
                    Place::AsTyped(typed) => format!("{typed:?}"),
                    Place::Marker(text) => format!("marker({text:?})"),
                };
                let in_wave =
                    wave.map(|(group, index)| format!("gdb.wave_condition({group:?}, {index})"));
                let call = match (in_wave, condition) {
                    (None, None) => format!("gdb.break_at({location})?;"),
                    (Some(wave), Some(own)) => format!(
                        "gdb.break_if({location}, &({wave} + {:?}))?;",
                        format!(" && ({own})")
                    ),
                    (Some(wave), None) => format!("gdb.break_if({location}, &{wave})?;"),
                    (None, Some(own)) => format!("gdb.break_if({location}, {own:?})?;"),
                };
                match once {
                    true => format!(
                        "let once = {call}\n    gdb.quietly(&format!(\"enable delete {{}}\", once.number))?;"
                    ),
                    false => call,
                }
            }
            Self::Resume {
                name,
                command,
                marker: Some(marker),
            } => {
                format!(
                    "let stop = gdb.resume({command:?})?;\n    gdb.check_at({name:?}, &stop, {marker:?})?;"
                )
            }
            Self::Resume { command, .. } => format!("gdb.resume({command:?})?;"),
            Self::Exit {
                name,
                command,
                code,
            } => {
                format!(
                    "let stop = gdb.resume({command:?})?;\n    cx.check_eq({name:?}, stop.reason, StopReason::Exited(Exit::Code({code})));"
                )
            }
            Self::Interrupt(command) => {
                format!("gdb.in_background({command:?})?;\n    gdb.interrupt()?;")
            }
            Self::SelectWave(group, index) => format!("gdb.select_wave({group:?}, {index})?;"),
            Self::Snapshot { name, command } => {
                let verb = if lists_lanes(command) {
                    "snapshot_by_wave_size"
                } else {
                    "snapshot"
                };
                format!("cx.{verb}({name:?}, &gdb.transcript(&[{command:?}])?);")
            }
            Self::Send(command) => format!("gdb.command_agreeing({command:?})?;"),
        }
    }
}

/// The whole module.
pub(super) fn module(name: &str, steps: &[Step]) -> String {
    let body: String = steps
        .iter()
        .map(|step| format!("    {}\n", step.rust()))
        .collect();
    let has_marker = steps.iter().any(|step| {
        matches!(
            step,
            Step::Break {
                place: Place::Marker(_),
                ..
            }
        )
    });
    let has_exit = steps.iter().any(|step| matches!(step, Step::Exit { .. }));
    let imports = [
        ("Case", true),
        ("Cx", true),
        ("Exit", has_exit),
        ("Result", true),
        ("StopReason", has_exit),
        ("marker", has_marker),
    ];
    let imports: Vec<&str> = imports
        .iter()
        .filter(|(_, is_used)| *is_used)
        .map(|(name, _)| *name)
        .collect();
    format!(
        "//! Recorded from a debugging session on `programs/{name}.cpp`.\n\nuse gdbcases::{{{}}};\n\n\
         pub const CASE: Case = Case::new({name:?}, run).summary(\"A recorded session\");\n\n\
         fn run(cx: &Cx) -> Result<()> {{\n    let mut gdb = cx.debug()?;\n{body}    Ok(())\n}}\n",
        imports.join(", ")
    )
}
