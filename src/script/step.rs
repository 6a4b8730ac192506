//! One command of a script with its notes: what it means, and how it is carried out.

use std::path::Path;

use super::command::{self, CommandKind};
use super::note::{GridItem, StepNote, marker_in};
use super::text::ScriptMistake;
use crate::case::Cx;
use crate::case::debugger::{Debugger, Location, Place, find_marker};
use crate::gdb::model::{Stop, StopReason};
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;
use crate::sys::text::re;

/// No wave has fewer lanes.
pub(crate) const SMALLEST_WAVE: u32 = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ScriptStep {
    /// In the script's file.
    pub(super) line: usize,
    pub command: String,
    /// The lines that follow `define` or `commands`, without the last `end`.
    pub body: Option<Vec<String>>,
    pub notes: Vec<StepNote>,
}

/// The verb of the debugger that a step stands for.
pub(super) enum StepAction<'a> {
    Break {
        place: Place,
        condition: Option<&'a str>,
        in_wave_of: Option<GridItem>,
        is_temporary: bool,
    },
    DeleteBreakpoints,
    /// With a verb, such as `advance`, and the marker of the line that it is given.
    Resume(Option<(&'a str, &'a str)>),
    ContinueToExit,
    InBackground(&'a str),
    Interrupt,
    SelectMainThread,
    SelectWave(GridItem),
    /// Of the selected wave, by its index in the work-group.
    SelectLane(u32),
    CheckInt(&'a str, i64),
    Snapshot,
    SnapshotByWaveSize,
    Block(&'a [String]),
    /// A block that is carried out at once. Its reply is compared with a snapshot.
    ComparedBlock {
        body: &'a [String],
        is_by_wave_size: bool,
    },
    Quietly,
    Send,
}

impl ScriptStep {
    pub fn new(command: impl Into<String>, notes: impl IntoIterator<Item = StepNote>) -> Self {
        Self {
            line: 0,
            command: command.into(),
            body: None,
            notes: notes.into_iter().collect(),
        }
    }

    pub(super) fn is_quit(&self) -> bool {
        CommandKind::of(&self.command) == CommandKind::Quit
    }

    /// An error says what is wrong with the step.
    pub(super) fn action(&self) -> Result<StepAction<'_>, String> {
        use {CommandKind as Kind, StepAction as Action, StepNote as Note};

        let kind = Kind::of(&self.command);
        let (verb, arguments) = command::split(&self.command);
        let background = self.command.strip_suffix('&').filter(|_| kind.resumes());
        if let Some(why) = command::refusal(background.unwrap_or(&self.command)) {
            return Err(why.into());
        }
        let is_of_a_stop = |note: &Note| {
            use Note::{At, Because, New, Old, Returned};
            matches!(note, At(_) | Because(_) | Returned(_) | Old(_) | New(_))
        };
        let is_of_a_breakpoint = |note: &Note| matches!(note, Note::OnGpu | Note::InWaveOf(_));
        let notes = &self.notes[..];

        Ok(match (kind, notes, &self.body, background) {
            (_, [] | [Note::Snapshot | Note::SnapshotByWaveSize], Some(body), _)
                if command::runs_its_block(&self.command) =>
            {
                let is_by_wave_size = notes == [Note::SnapshotByWaveSize];
                Action::ComparedBlock {
                    body,
                    is_by_wave_size,
                }
            }
            (_, [] | [Note::Unchecked], Some(body), _) => Action::Block(body),
            (_, [], _, Some(command)) => Action::InBackground(command.trim_end()),
            (_, _, Some(_), _) | (_, _, _, Some(_)) => return Err(self.misplaced_notes()),
            (Kind::Quit, [], ..) => return Err("only the last command may quit".into()),
            (Kind::Quit, ..) => return Err(self.misplaced_notes()),
            // gdb asks first, except in a file of commands.
            (Kind::Kill, [], ..) => Action::Send,
            (Kind::Break | Kind::BreakOnce, ..) if notes.iter().all(is_of_a_breakpoint) => {
                self.breakpoint(arguments, kind == Kind::BreakOnce)?
            }
            (Kind::Continue, [Note::Because(StopReason::Exited(Exit::Code(0)))], ..)
                if arguments.is_empty() =>
            {
                Action::ContinueToExit
            }
            _ if kind.resumes() => {
                let is_alone = matches!(notes, [Note::Snapshot | Note::Unchecked]);
                if !is_alone && !notes.iter().all(is_of_a_stop) {
                    return Err(self.misplaced_notes());
                }
                let marker = marker_in(arguments).filter(|_| kind == Kind::RunToLine);
                Action::Resume(marker.map(|marker| (verb, marker)))
            }
            (_, [], ..) if self.command == "interrupt" => Action::Interrupt,
            (_, [], ..) if command::deletes_all(&self.command) => Action::DeleteBreakpoints,
            (Kind::Thread, [], ..) if arguments == "1" => Action::SelectMainThread,
            (Kind::Thread, [], ..) if arguments.starts_with('(') => {
                Action::SelectWave(arguments.parse()?)
            }
            (Kind::Lane, [], ..) if re!(r"^\d{1,4}$").is_match(arguments) => {
                Action::SelectLane(arguments.parse().unwrap_or_default())
            }
            (Kind::Print, [Note::Value(value)], ..) if command::is_expression(arguments) => {
                Action::CheckInt(arguments, *value)
            }
            (_, [], ..) if command::is_quiet(&self.command) => Action::Quietly,
            (_, [], ..) if command::lists_lanes(&self.command) => Action::SnapshotByWaveSize,
            (_, [] | [Note::Snapshot], ..) => Action::Snapshot,
            (_, [Note::SnapshotByWaveSize], ..) => Action::SnapshotByWaveSize,
            (_, [Note::Quiet], ..) => Action::Quietly,
            (_, [Note::Unchecked], ..) => Action::Send,
            _ => return Err(self.misplaced_notes()),
        })
    }

    fn misplaced_notes(&self) -> String {
        let notes = self.notes.iter().map(|note| format!("`{note}`"));
        let notes = Vec::from_iter(notes).join(" with ");
        format!("{notes} does not go with `{}`", self.command)
    }

    fn breakpoint<'a>(
        &self,
        arguments: &'a str,
        is_temporary: bool,
    ) -> Result<StepAction<'a>, String> {
        let (location, condition) = command::location_and_condition(arguments);
        let in_wave_of = self.notes.iter().find_map(|note| match note {
            StepNote::InWaveOf(item) => Some(*item),
            _ => None,
        });
        let is_on_gpu = self.notes.contains(&StepNote::OnGpu);
        let place = match (marker_in(location), location.strip_prefix("-qualified ")) {
            (Some(marker), _) if is_on_gpu => Place::GpuMarker(marker.into()),
            (Some(marker), _) => Place::Marker(marker.into()),
            _ if location.starts_with('{') && location.contains('}') => {
                return Err("only `if CONDITION` may follow a marker".into());
            }
            _ if location.starts_with('{') => return Err("the marker's brace is not closed".into()),
            _ if !is_on_gpu => Place::AsTyped(location.into()),
            (_, Some(name)) => Place::GpuSymbol(name.trim().into()),
            _ if command::is_a_function(location) => Place::GpuFunction(location.into()),
            _ => return Err("`on gpu` takes a marker or a function's name".into()),
        };
        Ok(StepAction::Break {
            place,
            condition,
            in_wave_of,
            is_temporary,
        })
    }

    /// Refuses a marker that is not on one line of `source`.
    pub(super) fn check_markers(&self, source: &Path) -> Result<(), ScriptMistake> {
        let action = self.action().map_err(|what| (self.line, what))?;
        let in_command = match &action {
            StepAction::Break {
                place: Place::Marker(marker) | Place::GpuMarker(marker),
                ..
            } => Some(marker.as_str()),
            StepAction::Resume(Some((_, marker))) => Some(*marker),
            _ => None,
        };
        let in_notes = self.notes.iter().filter_map(|note| match note {
            StepNote::At(marker) => Some(marker.as_str()),
            _ => None,
        });
        for marker in in_command.into_iter().chain(in_notes) {
            find_marker(marker, &[source.into()])
                .map_err(|error| (self.line, error.to_string()))?;
        }
        Ok(())
    }

    /// `name` is that of its check.
    pub(super) fn perform(&self, name: &str, cx: &Cx, gdb: &mut Debugger) -> Result<()> {
        let command = self.command.as_str();
        match self.action().map_err(Error::Misuse)? {
            StepAction::Break {
                place,
                condition,
                in_wave_of,
                is_temporary,
            } => {
                let in_wave = in_wave_of
                    .map(|item| gdb.wave_condition(item.group, item.index / cx.wave_size()));
                let condition = match (in_wave, condition) {
                    (Some(in_wave), Some(own)) => Some(format!("{in_wave} && ({own})")),
                    (in_wave, own) => in_wave.or(own.map(Into::into)),
                };
                let location = Location::of(place);
                match condition {
                    None if is_temporary => gdb.break_once(location).map(drop),
                    None => gdb.break_at(location).map(drop),
                    Some(condition) if is_temporary => {
                        let once = gdb.break_if(location, &condition)?;
                        gdb.quietly(&format!("enable delete {}", once.number))
                    }
                    Some(condition) => gdb.break_if(location, &condition).map(drop),
                }
            }
            StepAction::DeleteBreakpoints => gdb.delete_breakpoints(),
            StepAction::Resume(to_marker) => {
                let stop = match to_marker {
                    Some((verb, marker)) => gdb.resume(&format!("{verb} {}", gdb.line_of(marker)?)),
                    None => gdb.resume(command),
                };
                self.check_stop(name, &stop?, cx, gdb)
            }
            StepAction::ContinueToExit => cx.prefixed(name, || gdb.continue_to_exit()),
            StepAction::InBackground(command) => gdb.in_background(command).map(drop),
            StepAction::Interrupt => gdb.interrupt().map(drop),
            StepAction::SelectMainThread => gdb.select_main_thread().map(drop),
            StepAction::SelectWave(item) => gdb
                .select_wave(item.group, item.index / cx.wave_size())
                .map(drop),
            StepAction::SelectLane(index) => gdb.select_lane(index % cx.wave_size()).map(drop),
            StepAction::CheckInt(expression, value) => gdb.check_int(name, expression, value),
            StepAction::Snapshot => {
                cx.snapshot(name, &self.transcript(gdb)?);
                Ok(())
            }
            StepAction::SnapshotByWaveSize => {
                cx.snapshot_by_wave_size(name, &self.transcript(gdb)?);
                Ok(())
            }
            StepAction::Block(body) => self.send_block(body, gdb).map(drop),
            StepAction::ComparedBlock {
                body,
                is_by_wave_size,
            } => {
                let reply = self.send_block(body, gdb)?;
                match is_by_wave_size {
                    true => cx.snapshot_by_wave_size(name, &reply),
                    false => cx.snapshot(name, &reply),
                }
                Ok(())
            }
            StepAction::Quietly => gdb.quietly(command),
            StepAction::Send => gdb.command_agreeing(command).map(drop),
        }
    }

    fn send_block(&self, body: &[String], gdb: &mut Debugger) -> Result<String> {
        let body = Vec::from_iter(body.iter().map(String::as_str));
        gdb.block(&self.command, &body)
    }

    /// `print` has more complaints than a list of refusals can know, and `--update` must make none
    /// of them the baseline.
    fn transcript(&self, gdb: &mut Debugger) -> Result<String> {
        let transcript = gdb.transcript(&[&self.command])?;
        let (_, reply) = transcript.split_once('\n').unwrap_or_default();
        let is_print = CommandKind::of(&self.command) == CommandKind::Print;
        if self.notes.is_empty() && is_print && command::lacks_a_value(reply) {
            return Err(Error::unexpected("a value", reply));
        }
        Ok(transcript)
    }

    /// The notes that say what is checked of the step's stop.
    pub(super) fn stop_notes(&self) -> &[StepNote] {
        match &self.notes[..] {
            [] => &[StepNote::Snapshot],
            [StepNote::Unchecked] => &[],
            notes => notes,
        }
    }

    fn check_stop(&self, name: &str, stop: &Stop, cx: &Cx, gdb: &Debugger) -> Result<()> {
        for note in self.stop_notes() {
            let name = note.check_name(name);
            match note {
                StepNote::At(marker) => gdb.check_at(name, stop, marker)?,
                StepNote::Because(reason) => _ = cx.check_eq(name, &stop.reason, reason),
                StepNote::Returned(text) => {
                    _ = cx.check_eq(name, stop.returned_text(), Some(&**text))
                }
                StepNote::Old(text) => _ = cx.check_eq(name, stop.old_text(), Some(&**text)),
                StepNote::New(text) => _ = cx.check_eq(name, stop.new_text(), Some(&**text)),
                _ => cx.snapshot(&name, &stop.outline()),
            }
        }
        Ok(())
    }
}

impl StepNote {
    /// The name of its check, in the step that is called `step`.
    pub(super) fn check_name(&self, step: &str) -> String {
        match self {
            Self::Because(_) => format!("{step}: why it stops"),
            Self::Returned(_) => format!("{step}: the value"),
            Self::Old(_) => format!("{step}: the old value"),
            Self::New(_) => format!("{step}: the new value"),
            _ => step.into(),
        }
    }
}
