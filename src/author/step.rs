//! A step of a recorded case. Each is carried out and written as Rust side by side, so that the
//! module does what was tried.

use super::module::Code;
use super::prompt::WorkItem;
use crate::case::Cx;
use crate::case::debugger::{Debugger, Location, Place};
use crate::gdb::model::{Required, StopReason};
use crate::sys::error::Result;

/// No wave has fewer lanes.
pub(super) const SMALLEST_WAVE: u32 = 32;

#[derive(Clone)]
pub(super) struct Step {
    /// That of its check.
    pub name: String,
    /// As it was typed.
    pub command: String,
    pub action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    Break(Breakpoint),
    DeleteBreakpoints,
    Resume(Resumption),
    ContinueToExit,
    Interrupt,
    SelectMainThread,
    SelectWave(WorkItem),
    /// Of the selected wave, by its index in the work-group.
    SelectLane(u32),
    CheckInt {
        expression: String,
        value: i32,
    },
    Snapshot,
    SnapshotByWaveSize,
    Block(Vec<String>),
    Confirm,
    Quietly,
    Send,
}

#[derive(Clone)]
pub(super) struct Breakpoint {
    pub place: Place,
    pub condition: Option<String>,
    /// Makes the next run stop in the wave that this one happened to.
    pub tied_to: Option<WorkItem>,
    pub is_temporary: bool,
}

#[derive(Clone, Default)]
pub(super) struct Resumption {
    /// A verb, such as `advance`, and the marker of the line that it is given.
    pub to_marker: Option<(String, String)>,
    // What is checked of the stop.
    pub reason: Option<StopReason>,
    pub marker: Option<String>,
    pub returned: Option<String>,
}

impl Step {
    pub fn perform(&self, cx: &Cx, gdb: &mut Debugger) -> Result<()> {
        let Self { name, command, .. } = self;
        match &self.action {
            Action::Break(breakpoint) => breakpoint.perform(cx, gdb)?,
            Action::DeleteBreakpoints => gdb.delete_breakpoints()?,
            Action::Resume(resumption) => resumption.perform(self, cx, gdb)?,
            Action::ContinueToExit => gdb.continue_to_exit()?,
            Action::Interrupt => {
                gdb.in_background(command)?;
                gdb.interrupt()?;
            }
            Action::SelectMainThread => {
                gdb.select_main_thread()?;
            }
            Action::SelectWave(item) => {
                gdb.select_wave(item.group, item.index / cx.wave_size())?;
            }
            Action::SelectLane(index) => {
                gdb.select_lane(index % cx.wave_size())?;
            }
            Action::CheckInt { expression, value } => gdb.check_int(name, expression, *value)?,
            Action::Snapshot => gdb.snapshot(name, [command])?,
            Action::SnapshotByWaveSize => gdb.snapshot_by_wave_size(name, [command])?,
            Action::Block(body) => {
                let body: Vec<&str> = body.iter().map(String::as_str).collect();
                gdb.block(command, &body)?;
            }
            Action::Confirm => {
                gdb.command_agreeing(command)?;
            }
            Action::Quietly => gdb.quietly(command)?,
            Action::Send => {
                gdb.command(command)?;
            }
        }
        Ok(())
    }

    /// Its statements, and the names that they need from the library.
    pub fn write(&self, code: &mut Code) {
        let Self { name, command, .. } = self;
        let statement = match &self.action {
            Action::Break(breakpoint) => return breakpoint.write(code),
            Action::DeleteBreakpoints => "gdb.delete_breakpoints()?;".into(),
            Action::Resume(resumption) => return resumption.write(self, code),
            Action::ContinueToExit => "gdb.continue_to_exit()?;".into(),
            Action::Interrupt => {
                code.add(format!("gdb.in_background({command:?})?;"));
                "gdb.interrupt()?;".into()
            }
            Action::SelectMainThread => "gdb.select_main_thread()?;".into(),
            Action::SelectWave(item) => format!("gdb.select_wave({})?;", wave_of(*item)),
            Action::SelectLane(index @ ..SMALLEST_WAVE) => format!("gdb.select_lane({index})?;"),
            Action::SelectLane(index) => format!("gdb.select_lane({index} % cx.wave_size())?;"),
            Action::CheckInt { expression, value } => {
                format!("gdb.check_int({name:?}, {expression:?}, {value})?;")
            }
            Action::Snapshot => format!("gdb.snapshot({name:?}, [{command:?}])?;"),
            Action::SnapshotByWaveSize => {
                format!("gdb.snapshot_by_wave_size({name:?}, [{command:?}])?;")
            }
            Action::Block(body) => format!("gdb.block({command:?}, &{body:?})?;"),
            Action::Confirm => format!("gdb.command_agreeing({command:?})?;"),
            Action::Quietly => format!("gdb.quietly({command:?})?;"),
            Action::Send => format!("gdb.command({command:?})?;"),
        };
        code.add(statement);
    }

    /// Gives up the check that has just failed. False if the case cannot do without it.
    pub fn stop_checking(&mut self) -> bool {
        match &mut self.action {
            Action::CheckInt { .. } | Action::Snapshot | Action::SnapshotByWaveSize => {
                self.action = Action::Send;
                true
            }
            Action::Resume(resumption) => resumption.returned.take().is_some(),
            _ => false,
        }
    }
}

/// The arguments that name the wave of `item`.
fn wave_of(WorkItem { group, index }: WorkItem) -> String {
    if index < SMALLEST_WAVE {
        format!("{group:?}, 0")
    } else {
        format!("{group:?}, {index} / cx.wave_size()")
    }
}

/// `place` as the argument of a verb.
fn expression_of(place: &Place, code: &mut Code) -> String {
    let (function, text) = match place {
        Place::AsTyped(typed) => return format!("{typed:?}"),
        Place::Marker(text) => ("marker", text),
        Place::GpuMarker(text) => ("gpu_marker", text),
        Place::GpuFunction(name) => ("gpu_function", name),
        Place::GpuSymbol(name) => ("gpu_symbol", name),
    };
    code.import(function);
    format!("{function}({text:?})")
}

impl Breakpoint {
    fn perform(&self, cx: &Cx, gdb: &mut Debugger) -> Result<()> {
        let location = Location::of(self.place.clone());
        let mut condition = self.condition.clone();
        if let Some(item) = self.tied_to {
            let in_wave = gdb.wave_condition(item.group, item.index / cx.wave_size());
            condition = Some(match condition {
                Some(own) => format!("{in_wave} && ({own})"),
                None => in_wave,
            });
        }
        match condition {
            None if self.is_temporary => gdb.break_once(location).map(drop),
            None => gdb.break_at(location).map(drop),
            Some(condition) if self.is_temporary => {
                let once = gdb.break_if(location, &condition)?;
                gdb.quietly(&format!("enable delete {}", once.number))
            }
            Some(condition) => gdb.break_if(location, &condition).map(drop),
        }
    }

    fn write(&self, code: &mut Code) {
        let location = expression_of(&self.place, code);
        let mut condition = self.condition.as_ref().map(|own| format!("{own:?}"));
        if let Some(item) = self.tied_to {
            code.add(format!(
                "let in_wave = gdb.wave_condition({});",
                wave_of(item)
            ));
            condition = Some(match &self.condition {
                Some(own) => {
                    let own = own.replace('{', "{{").replace('}', "}}");
                    format!("&format!({:?})", format!("{{in_wave}} && ({own})"))
                }
                None => "&in_wave".into(),
            });
        }
        match condition {
            None if self.is_temporary => code.add(format!("gdb.break_once({location})?;")),
            None => code.add(format!("gdb.break_at({location})?;")),
            Some(condition) if self.is_temporary => {
                code.add(format!(
                    "let once = gdb.break_if({location}, {condition})?;"
                ));
                code.add(r#"gdb.quietly(&format!("enable delete {}", once.number))?;"#.into());
            }
            Some(condition) => code.add(format!("gdb.break_if({location}, {condition})?;")),
        }
    }
}

impl Resumption {
    fn perform(&self, step: &Step, cx: &Cx, gdb: &mut Debugger) -> Result<()> {
        let Step { name, command, .. } = step;
        let stop = match &self.to_marker {
            Some((verb, marker)) => gdb.resume(&format!("{verb} {}", gdb.line_of(marker)?))?,
            None => gdb.resume(command)?,
        };
        if let Some(marker) = &self.marker {
            gdb.check_at(name, &stop, marker)?;
        }
        if let Some(reason) = &self.reason {
            cx.check_eq(format!("{name}: why it stops"), &stop.reason, reason);
        }
        if let Some(expected) = &self.returned {
            let returned = stop.returned.required("a returned value")?;
            cx.check_eq(format!("{name}: the value"), returned.text(), expected);
        }
        Ok(())
    }

    fn write(&self, step: &Step, code: &mut Code) {
        let Step { name, command, .. } = step;
        let call = match &self.to_marker {
            Some((verb, marker)) => {
                code.add(format!("let line = gdb.line_of({marker:?})?;"));
                format!("gdb.resume(&format!(\"{verb} {{line}}\"))?;")
            }
            None => format!("gdb.resume({command:?})?;"),
        };
        if self.marker.is_none() && self.reason.is_none() && self.returned.is_none() {
            return code.add(call);
        }
        code.add(format!("let stop = {call}"));
        if let Some(marker) = &self.marker {
            code.add(format!("gdb.check_at({name:?}, &stop, {marker:?})?;"));
        }
        if let Some(reason) = &self.reason {
            let name = format!("{name}: why it stops");
            let reason = code.reason(reason);
            code.add(format!("cx.check_eq({name:?}, stop.reason, {reason});"));
        }
        if let Some(expected) = &self.returned {
            let name = format!("{name}: the value");
            code.import("Required");
            code.add(r#"let returned = stop.returned.required("a returned value")?;"#.into());
            code.add(format!(
                "cx.check_eq({name:?}, returned.text(), {expected:?});"
            ));
        }
    }
}
