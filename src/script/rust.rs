//! A script as the Rust module that does the same, with the same names for its checks.

use std::collections::BTreeSet;

use super::step::StepAction;
use super::{GridItem, SMALLEST_WAVE, ScriptStep, ScriptTest, StepNote};
use crate::case::debugger::Place;
use crate::gdb::model::StopReason;
use crate::sys::system::Exit;

/// The statements of the case's function, and the names that they need from the library.
struct RustBody {
    imports: BTreeSet<&'static str>,
    statements: String,
}

impl ScriptTest {
    pub fn as_rust(&self) -> String {
        let mut body = RustBody {
            imports: BTreeSet::from(["Case", "Cx", "Result"]),
            statements: String::new(),
        };
        let case = self.declaration(&mut body.imports);
        if let Some(target) = &self.only_target {
            let reason = super::reason_for_target(target);
            body.add(format!(
                "cx.require_that(cx.facts().target == {target:?}, {reason:?})?;"
            ));
        }
        body.add("let mut gdb = cx.debug()?;");
        if let Some(size) = self.only_wave_size {
            let reason = super::reason_for_wave_size(size);
            body.add(format!(
                "cx.require_that(cx.wave_size() == {size}, {reason:?})?;"
            ));
        }
        for (step, name) in self.steps.iter().zip(self.check_names()) {
            body.add_step(step, &name);
        }
        let imports = Vec::from_iter(body.imports).join(", ");
        let (source, statements) = (self.source_name(), body.statements);
        format!(
            "//! A debugging session on `programs/{source}`.\n\n\
             use gdbcases::{{{imports}}};\n\n\
             pub const CASE: Case = {case};\n\n\
             fn run(cx: &Cx) -> Result<()> {{\n{statements}    Ok(())\n}}\n"
        )
    }

    fn declaration(&self, imports: &mut BTreeSet<&str>) -> String {
        let mut case = format!("Case::new({:?}, run)", self.name);
        case += &format!("\n    .summary({:?})", self.summary);
        if self.source.is_some() || !self.flags.is_empty() {
            imports.insert("Program");
            let source = self.source_name();
            let flags = self.flags.iter().map(|flag| format!(".flag({flag:?})"));
            let flags = String::from_iter(flags);
            case += &format!("\n    .programs(|| vec![Program::new({source:?}){flags}])");
        }
        if let Some(count) = self.gpus {
            imports.insert("Gpus");
            case += &format!("\n    .gpus(Gpus::Exactly({count}))");
        }
        if !self.needs.is_empty() {
            imports.insert("Need");
            let needs = self.needs.iter().map(|need| format!("Need::{need:?}"));
            case += &format!("\n    .needs(&[{}])", Vec::from_iter(needs).join(", "));
        }
        case
    }
}

impl RustBody {
    fn add(&mut self, statement: impl AsRef<str>) {
        self.statements.extend(["    ", statement.as_ref(), "\n"]);
    }

    fn add_step(&mut self, step: &ScriptStep, name: &str) {
        let command = &step.command;
        let Ok(action) = step.action() else {
            return self.add(format!("compile_error!({command:?});"));
        };
        let call = match action {
            StepAction::Break {
                place,
                condition,
                in_wave_of,
                is_temporary,
            } => {
                let location = self.location(&place);
                match self.condition(condition, in_wave_of) {
                    None if is_temporary => format!("gdb.break_once({location})"),
                    None => format!("gdb.break_at({location})"),
                    Some(condition) if is_temporary => {
                        self.add(format!(
                            "let once = gdb.break_if({location}, {condition})?;"
                        ));
                        r#"gdb.quietly(&format!("enable delete {}", once.number))"#.into()
                    }
                    Some(condition) => format!("gdb.break_if({location}, {condition})"),
                }
            }
            StepAction::DeleteBreakpoints => "gdb.delete_breakpoints()".into(),
            StepAction::Resume(to_marker) => return self.add_resumption(step, name, to_marker),
            StepAction::ContinueToExit => {
                format!("cx.prefixed({name:?}, || gdb.continue_to_exit())")
            }
            StepAction::InBackground(command) => format!("gdb.in_background({command:?})"),
            StepAction::Interrupt => "gdb.interrupt()".into(),
            StepAction::SelectMainThread => "gdb.select_main_thread()".into(),
            StepAction::SelectWave(item) => format!("gdb.select_wave({})", wave_of(item)),
            StepAction::SelectLane(index @ ..SMALLEST_WAVE) => format!("gdb.select_lane({index})"),
            StepAction::SelectLane(index) => format!("gdb.select_lane({index} % cx.wave_size())"),
            StepAction::CheckInt(expression, value) => {
                let suffix = if i32::try_from(value).is_ok() {
                    ""
                } else {
                    "_i64"
                };
                format!("gdb.check_int({name:?}, {expression:?}, {value}{suffix})")
            }
            StepAction::Snapshot => format!("gdb.snapshot({name:?}, [{command:?}])"),
            StepAction::SnapshotByWaveSize => {
                format!("gdb.snapshot_by_wave_size({name:?}, [{command:?}])")
            }
            StepAction::Block(body) => format!("gdb.block({command:?}, &{body:?})"),
            StepAction::ComparedBlock {
                body,
                is_by_wave_size,
            } => {
                let kind = if is_by_wave_size { "_by_wave_size" } else { "" };
                let reply = format!("gdb.block({command:?}, &{body:?})?");
                return self.add(format!("cx.snapshot{kind}({name:?}, &{reply});"));
            }
            StepAction::Quietly => format!("gdb.quietly({command:?})"),
            StepAction::Send => format!("gdb.command_agreeing({command:?})"),
        };
        self.add(format!("{call}?;"));
    }

    fn location(&mut self, place: &Place) -> String {
        let (function, text) = match place {
            Place::AsTyped(typed) => return format!("{typed:?}"),
            Place::Marker(text) => ("marker", text),
            Place::GpuMarker(text) => ("gpu_marker", text),
            Place::GpuFunction(name) => ("gpu_function", name),
            Place::GpuSymbol(name) => ("gpu_symbol", name),
        };
        self.imports.insert(function);
        format!("{function}({text:?})")
    }

    fn condition(&mut self, own: Option<&str>, in_wave_of: Option<GridItem>) -> Option<String> {
        let Some(item) = in_wave_of else {
            return own.map(|own| format!("{own:?}"));
        };
        self.add(format!(
            "let in_wave = gdb.wave_condition({});",
            wave_of(item)
        ));
        Some(match own {
            Some(own) => {
                let own = own.replace('{', "{{").replace('}', "}}");
                format!("&format!({:?})", format!("{{in_wave}} && ({own})"))
            }
            None => "&in_wave".into(),
        })
    }

    fn add_resumption(&mut self, step: &ScriptStep, name: &str, to_marker: Option<(&str, &str)>) {
        let mut command = format!("{:?}", step.command);
        if let Some((verb, marker)) = to_marker {
            self.add(format!("let line = gdb.line_of({marker:?})?;"));
            command = format!("&format!(\"{verb} {{line}}\")");
        }
        let notes = step.stop_notes();
        let binding = if notes.is_empty() { "" } else { "let stop = " };
        self.add(format!("{binding}gdb.resume({command})?;"));
        for note in notes {
            let name = note.check_name(name);
            let is =
                |actual, text| format!("cx.check_eq({name:?}, stop.{actual}(), Some({text:?}));");
            let check = match note {
                StepNote::At(marker) => format!("gdb.check_at({name:?}, &stop, {marker:?})?;"),
                StepNote::Because(reason) => {
                    format!(
                        "cx.check_eq({name:?}, &stop.reason, &{});",
                        self.reason(reason)
                    )
                }
                StepNote::Returned(text) => is("returned_text", text),
                StepNote::Old(text) => is("old_text", text),
                StepNote::New(text) => is("new_text", text),
                _ => format!("cx.snapshot({name:?}, &stop.outline());"),
            };
            self.add(check);
        }
    }

    fn reason(&mut self, reason: &StopReason) -> String {
        self.imports.insert("StopReason");
        let exit = match reason {
            StopReason::Signal(name) => return format!("StopReason::Signal({name:?}.into())"),
            StopReason::Exited(Exit::Code(code)) => format!("Code({code})"),
            StopReason::Exited(Exit::Signal(name)) => format!("Signal({name:?}.into())"),
            other => return format!("StopReason::{other:?}"),
        };
        self.imports.insert("Exit");
        format!("StopReason::Exited(Exit::{exit})")
    }
}

/// The arguments that name the wave of a work-item.
fn wave_of(GridItem { group, index }: GridItem) -> String {
    if index < SMALLEST_WAVE {
        format!("{group:?}, 0")
    } else {
        format!("{group:?}, {index} / cx.wave_size()")
    }
}
