//! The lines by which `cases/mod.rs` names a case.

use crate::sys::edit::line_end;
use crate::sys::error::{Error, Result};

/// `cases/mod.rs`, with the module declared in order, and listed too if the file has a list.
pub(super) fn registered(registry: &str, module: &str) -> Result<String> {
    let code = registry.trim_start_matches('\u{feff}');
    let byte_order_mark = &registry[..registry.len() - code.len()];
    let mut lines: Vec<String> = code.split_inclusive('\n').map(Into::into).collect();
    insert_in_order(&mut lines, format!("mod {module};"), |line| {
        line.starts_with("mod ") && line.trim_end().ends_with(';')
    })?;
    if code.contains("::CASE") {
        insert_in_order(&mut lines, format!("    {module}::CASE,"), |line| {
            line.trim_end().ends_with("::CASE,")
        })?;
    }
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
