//! The Rust module of a recorded case, and its lines in `cases/mod.rs`.

use std::collections::BTreeSet;

use super::script::Script;
use crate::gdb::model::StopReason;
use crate::sys::edit::line_end;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

/// The body of the case's function.
pub(super) struct Code {
    imports: BTreeSet<&'static str>,
    statements: String,
}

impl Code {
    pub fn add(&mut self, statement: String) {
        self.statements += &format!("    {statement}\n");
    }

    pub fn import(&mut self, name: &'static str) {
        self.imports.insert(name);
    }

    /// `reason` as an expression.
    pub fn reason(&mut self, reason: &StopReason) -> String {
        self.import("StopReason");
        match reason {
            StopReason::Signal(name) => format!("StopReason::Signal({name:?}.into())"),
            StopReason::Exited(exit) => {
                self.import("Exit");
                let exit = match exit {
                    Exit::Code(code) => format!("Code({code})"),
                    Exit::Signal(name) => format!("Signal({name:?}.into())"),
                };
                format!("StopReason::Exited(Exit::{exit})")
            }
            other => format!("StopReason::{other:?}"),
        }
    }
}

/// `program` is the file's name in `programs/`.
pub(super) fn text(name: &str, program: &str, script: &Script) -> String {
    let mut code = Code {
        imports: BTreeSet::from(["Case", "Cx", "Result"]),
        statements: String::new(),
    };
    let mut case = format!("Case::new({name:?}, run)\n    .summary(\"A recorded session\")");
    if program != format!("{name}.cpp") {
        code.import("Program");
        case += &format!("\n    .programs(|| vec![Program::new({program:?})])");
    }
    if !script.needs.is_empty() {
        code.import("Need");
        let needs = script.needs.iter().map(|need| format!("Need::{need:?}"));
        case += &format!("\n    .needs(&[{}])", Vec::from_iter(needs).join(", "));
    }
    if let Some(target) = &script.only_target {
        let reason = format!("it was recorded in the commands of {target}'s debugger");
        code.add(format!(
            "cx.require_that(cx.facts().target == {target:?}, {reason:?})?;"
        ));
    }
    code.add("let mut gdb = cx.debug()?;".into());
    if let Some(size) = script.only_wave_size {
        let reason = format!("it was recorded with waves of {size} lanes");
        code.add(format!(
            "cx.require_that(cx.wave_size() == {size}, {reason:?})?;"
        ));
    }
    for step in &script.steps {
        step.write(&mut code);
    }
    let imports = Vec::from_iter(code.imports).join(", ");
    let statements = code.statements;
    format!(
        "//! Recorded from a debugging session on `programs/{program}`.\n\n\
         use gdbcases::{{{imports}}};\n\n\
         pub const CASE: Case = {case};\n\n\
         fn run(cx: &Cx) -> Result<()> {{\n{statements}    Ok(())\n}}\n"
    )
}

/// `cases/mod.rs`, with the module declared and listed in order.
pub(super) fn registered(registry: &str, module: &str) -> Result<String> {
    let code = registry.trim_start_matches('\u{feff}');
    let byte_order_mark = &registry[..registry.len() - code.len()];
    let mut lines: Vec<String> = code.split_inclusive('\n').map(Into::into).collect();
    insert_in_order(&mut lines, format!("mod {module};"), |line| {
        line.starts_with("mod ") && line.trim_end().ends_with(';')
    })?;
    insert_in_order(&mut lines, format!("    {module}::CASE,"), |line| {
        line.trim_end().ends_with("::CASE,")
    })?;
    Ok(byte_order_mark.to_owned() + &lines.concat())
}

fn insert_in_order(
    lines: &mut Vec<String>,
    new: String,
    is_sibling: fn(&str) -> bool,
) -> Result<()> {
    let Some(last) = lines.iter().rposition(|line| is_sibling(line)) else {
        return Err(Error::Setup(
            "cases/mod.rs needs `mod NAME;` lines, and a list with one `NAME::CASE,` a line".into(),
        ));
    };
    let name = |line: &str| line.split([';', ':']).next().unwrap_or("").to_owned();
    let follows = |line: &String| is_sibling(line) && name(line) > name(&new);
    let at = lines.iter().position(follows).unwrap_or(last + 1);
    let end = line_end(&lines[last]);
    if at == lines.len() && !lines[last].ends_with('\n') {
        lines[last] += end;
    }
    lines.insert(at, new + end);
    Ok(())
}
