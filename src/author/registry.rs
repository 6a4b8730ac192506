//! The lines by which `cases/mod.rs` names a case.

use crate::sys::edit::line_end;
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// `cases/mod.rs`, with the module in order in `cases!`, or else declared and listed by hand.
pub(super) fn registered(registry: &str, module: &str) -> Result<String> {
    let code = registry.trim_start_matches('\u{feff}');
    let byte_order_mark = &registry[..registry.len() - code.len()];
    let mut lines: Vec<String> = code.split_inclusive('\n').map(Into::into).collect();
    if code.contains("cases!") {
        insert_in_order(&mut lines, format!("    {module},"), |line| {
            re!(r"^\s+\w+(?: \{.*\})?,\s*$").is_match(line)
        })?;
    } else {
        insert_in_order(&mut lines, format!("mod {module};"), |line| {
            line.starts_with("mod ") && line.trim_end().ends_with(';')
        })?;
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
            "cases/mod.rs needs `gdbcases::cases! { ... }`, with one `NAME,` a line".into(),
        ));
    };
    let name = |line: &str| {
        line.split([';', ':', ',', '{'])
            .next()
            .unwrap_or("")
            .to_owned()
    };
    let follows = |line: &String| is_sibling(line) && name(line) > name(&new);
    let at = lines.iter().position(follows).unwrap_or(last + 1);
    let end = line_end(&lines[last]);
    if at == lines.len() && !lines[last].ends_with('\n') {
        lines[last] += end;
    }
    lines.insert(at, new + end);
    Ok(())
}
