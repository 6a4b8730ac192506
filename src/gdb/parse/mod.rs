//! Readers of the output that all GDB-based debuggers share. Input has LF line ends.

mod frame;
pub(crate) mod mi;
mod stop;
mod table;
#[cfg(test)]
mod tests;
mod word;
pub(crate) mod words;

pub(crate) use frame::{backtrace, frame};
pub(crate) use stop::{StopReport, Switch, is_process_end, is_understood, step_end, stops};
pub(crate) use table::{Row, table};
pub(crate) use word::{Word, unreadable};

use std::borrow::Cow;
use std::ops::Range;

use self::words::{BREAKPOINT, FRAME, ID, PENDING, RETURNED, RUNNING, TARGET_ID, WATCHPOINT};
use crate::gdb::model::{Breakpoint, Dim3, Thread, ThreadId, Value, WaveId};
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// From the reply to `break`, `tbreak` or `watch`.
pub(crate) fn breakpoint(text: &str) -> Result<Breakpoint> {
    let pattern = re!(format!(
        r"(?m)(?:^|\) )(?:{BREAKPOINT}|[A-Za-z (/)]*{WATCHPOINT}) (\d+)( at .*| \(.*\) ({PENDING})|: .*)$"
    ));
    let found = pattern.captures(text).and_then(|found| {
        let line = re!(r"(?:, line |:)(\d+)\.(?: \(\d+ locations\))?$").captures(&found[2]);
        Some(Breakpoint {
            number: found[1].parse().ok()?,
            pending: found.get(3).is_some(),
            line: line.and_then(|line| line[1].parse().ok()),
        })
    });
    found.ok_or_else(|| unreadable("a new breakpoint", words::FILE, text))
}

/// From `$1 = ...` or `Value returned is $1 = ...`, which may follow other lines.
pub(crate) fn value(text: &str) -> Result<Value> {
    let found = text.lines().find_map(|line| {
        let line = RETURNED.strip_from(line).unwrap_or(line);
        let (number, value) = line.strip_prefix('$')?.split_once(" = ")?;
        number
            .bytes()
            .all(|byte| byte.is_ascii_digit())
            .then(|| Value(value.into()))
    });
    found.ok_or_else(|| Error::unexpected("a value", text))
}

/// The command line has no status, so a refusal is known by the words that gdb's errors start with.
/// An error ends its command, and so is the last line of the reply.
pub(crate) fn unless_refused(reply: String) -> Result<String> {
    let refusal = re!(concat!(
        r"^(?:Undefined |Ambiguous |Unrecognized |Unknown |Invalid |Bad |Junk |Argument required|Arg(?:ument)?s must ",
        r"|A syntax error|Cannot |Can't |Couldn't |Could not |Unable to |Don't know how |Attempt to ",
        r"|You can't |Please specify |There is no member |Left operand |Division by zero|Error (?:in|while|occurred) ",
        r"|The program (?:is not being run|has no )|Selected thread is running|Command aborted",
        r"|Bottom \(innermost\) frame|Initial frame selected|Inferior ID \d+ not known",
        r"|Thread ID \S+ has terminated|Lane \S+ does not exist|Function .* not defined",
        r"|No (?:symbol (?:table|.*\x22|matches)|stack\.|frame |registers\.|thread selected|line \d|source file",
        r"|breakpoint number|default |struct type|executable file specified|current process)",
        r"|\x22.*\x22 (?:or \x22.*\x22 expected|is not )|\S+: (?:No such file or directory|Permission denied)\.)"
    ));
    if reply
        .lines()
        .next_back()
        .is_some_and(|line| refusal.is_match(line))
    {
        return Err(Error::unexpected("that gdb carries the command out", reply));
    }
    Ok(reply)
}

/// From `info threads`. `wave` reads a target id that is a wave's.
pub(crate) fn threads(text: &str, wave: impl Fn(&str) -> Option<WaveId>) -> Result<Vec<Thread>> {
    table(text, &[ID, TARGET_ID, FRAME], words::FILE, |row| {
        // The cells are taken apart by their form: published tables are not always aligned.
        let cells = format!("{} {}", row.cell(TARGET_ID), row.cell(FRAME));
        let id = re!(
            r#"^(.*?(?:\)/[\d?]+|\(LWP \d+\)|(?:process|LWP) \d+))(?: \(id [\d.]+\))?(?: "(.*?)")? +(.*)$"#
        );
        let found = id.captures(&cells)?;
        Some(Thread {
            id: thread_id(row.cell(ID))?,
            current: row.starred,
            wave: wave(&found[1]),
            name: found.get(2).map(|name| name.as_str().into()),
            frame: if RUNNING.is(&found[3]) {
                None
            } else {
                Some(frame(&found[3])?)
            },
        })
    })
}

/// Whether the reply to `info inferiors` has an inferior that runs.
pub(crate) fn lists_a_process(text: &str) -> bool {
    re!(r"(?m)^[* ] +\d+ +process \d+").is_match(text)
}

/// `7` or `2.7`.
pub(crate) fn thread_id(text: &str) -> Option<ThreadId> {
    Some(match text.split_once('.') {
        Some((inferior, number)) => ThreadId {
            inferior: Some(inferior.parse().ok()?),
            number: number.parse().ok()?,
        },
        None => ThreadId {
            inferior: None,
            number: text.parse().ok()?,
        },
    })
}

/// One to three numbers between commas, in any brackets. Those left out are 1.
pub(crate) fn dim3(text: &str) -> Option<Dim3> {
    let mut sizes = [1; 3];
    for (axis, number) in text
        .trim_matches(['(', ')', '[', ']'])
        .split(',')
        .enumerate()
    {
        *sizes.get_mut(axis)? = number.parse().ok()?;
    }
    Some(sizes)
}

/// `0-3 8 10-11`, written out.
pub(crate) fn lane_list(text: &str) -> Option<Vec<u32>> {
    let mut lanes = Vec::new();
    for run in text.split_whitespace() {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        lanes.extend(u32::from(first.parse::<u8>().ok()?)..=u32::from(last.parse::<u8>().ok()?));
    }
    Some(lanes)
}

/// The lines of `text`, with a frame that was wrapped for a narrow terminal joined up again.
pub(crate) fn unwrapped_lines(text: &str) -> Vec<(Cow<'_, str>, Range<usize>)> {
    let mut lines: Vec<(Cow<str>, Range<usize>)> = Vec::new();
    let mut start = 0;
    for physical in text.split_inclusive('\n') {
        let line = physical.trim_end();
        let end = start + physical.len();
        let rest = line.trim_start();
        match lines.last_mut() {
            Some((last, range))
                if line.starts_with("   ")
                    && (last.ends_with(['(', ','])
                        || (last.ends_with(')')
                            && (rest.starts_with("at ") || rest.starts_with("from ")))) =>
            {
                let space = if last.ends_with('(') { "" } else { " " };
                last.to_mut().extend([space, rest]);
                range.end = end;
            }
            _ => lines.push((line.into(), start..end)),
        }
        start = end;
    }
    lines
}
