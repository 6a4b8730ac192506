//! Readers of the output that all GDB-based debuggers share. Input has LF line ends.

mod frame;
pub(crate) mod mi;
mod normalize;
mod stop;
mod table;

pub(crate) use frame::{backtrace, frame};
pub(crate) use normalize::{Line, Rules, is_thread_noise, normalize};
pub(crate) use stop::{Report, Switch, step_end, stops};
pub(crate) use table::{Row, table};

use std::borrow::Cow;
use std::ops::Range;

use crate::model::{Breakpoint, Dim3, Thread, ThreadId, Value, WaveId};
use crate::text::re;
use crate::{Error, Result};

/// From the reply to `break`, `tbreak` or `watch`.
pub(crate) fn breakpoint(text: &str) -> Result<Breakpoint> {
    let pattern = re!(
        r"(?m)(?:^|\) )(?:(?:Temporary b|B)reakpoint|[A-Za-z (/)]*[Ww]atchpoint) (\d+)( at .*| \(.*\) pending\.|: .*)$"
    );
    let found = pattern.captures(text).and_then(|found| {
        let line = re!(r"(?:, line |:)(\d+)\.(?: \(\d+ locations\))?$").captures(&found[2]);
        Some(Breakpoint {
            number: found[1].parse().ok()?,
            pending: found[2].ends_with(" pending."),
            line: line.and_then(|line| line[1].parse().ok()),
        })
    });
    found.ok_or_else(|| Error::unexpected("a new breakpoint", text))
}

/// From `$1 = ...` or `Value returned is $1 = ...`, which may follow other lines.
pub(crate) fn value(text: &str) -> Result<Value> {
    let found = text.lines().find_map(|line| {
        let line = line.strip_prefix("Value returned is ").unwrap_or(line);
        let (number, value) = line.strip_prefix('$')?.split_once(" = ")?;
        number
            .bytes()
            .all(|byte| byte.is_ascii_digit())
            .then(|| Value(value.into()))
    });
    found.ok_or_else(|| Error::unexpected("a value", text))
}

/// From `info threads`. `wave` reads a target id that is a wave's.
pub(crate) fn threads(text: &str, wave: impl Fn(&str) -> Option<WaveId>) -> Result<Vec<Thread>> {
    table(text, &["Id", "Target Id", "Frame"], |row| {
        // The cells are taken apart by their form: published tables are not always aligned.
        let cells = format!("{} {}", row.cell("Target Id"), row.cell("Frame"));
        let id = re!(
            r#"^(.*?(?:\)/[\d?]+|\(LWP \d+\)|(?:process|LWP) \d+))(?: \(id [\d.]+\))?(?: "(.*?)")? +(.*)$"#
        );
        let found = id.captures(&cells)?;
        Some(Thread {
            id: thread_id(row.cell("Id"))?,
            current: row.starred,
            wave: wave(&found[1]),
            name: found.get(2).map(|name| name.as_str().into()),
            frame: if &found[3] == "(running)" {
                None
            } else {
                Some(frame(&found[3])?)
            },
        })
    })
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

/// The bytes of `text` that lie outside quotes, each with its offset and its depth in brackets.
/// A bracket has the depth of what surrounds it.
fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match (quote, byte) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'(' | b'{' | b'[' | b'<') => {
                depth += 1;
                return Some((at, byte, depth - 1));
            }
            (None, b')' | b'}' | b']' | b'>') => {
                depth = depth.saturating_sub(1);
                return Some((at, byte, depth));
            }
            (None, _) => return Some((at, byte, depth)),
        }
        None
    })
}

/// The parts of `text` between the commas that lie outside all brackets and quotes.
pub(crate) fn split_top_level(text: &str) -> Vec<&str> {
    let commas = outside_quotes(text).filter(|&(_, byte, depth)| byte == b',' && depth == 0);
    let mut start = 0;
    let parts = commas.map(|(at, ..)| at).chain([text.len()]).map(|end| {
        let part = text[start..end].trim();
        start = end + 1;
        part
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// Undoes C's escapes.
pub(crate) fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.bytes().peekable());
    while let Some(byte) = rest.next() {
        let escape = if byte == b'\\' { rest.next() } else { None };
        bytes.push(match escape {
            None => byte,
            Some(first @ b'0'..=b'7') => (0..2)
                .filter_map(|_| rest.next_if(|digit| (b'0'..=b'7').contains(digit)))
                .fold(first - b'0', |sum, digit| {
                    sum.wrapping_mul(8) + (digit - b'0')
                }),
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'r') => b'\r',
            Some(b'e') => 0x1b,
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The lines of `text`, with a frame that was wrapped for a narrow terminal joined up again.
pub(crate) fn unwrapped_lines(text: &str) -> Vec<(Cow<'_, str>, Range<usize>)> {
    let mut lines: Vec<(Cow<str>, Range<usize>)> = Vec::new();
    let mut start = 0;
    for physical in text.split_inclusive('\n') {
        let (line, end) = (physical.trim_end(), start + physical.len());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn breakpoints() {
        let read = |text| {
            breakpoint(text)
                .map(|b| (b.number, b.pending, b.line))
                .unwrap()
        };
        assert_eq!(
            read("Breakpoint 2 at 0x11: file a b.cpp, line 9.\n"),
            (2, false, Some(9))
        );
        assert_eq!(
            read("Breakpoint 3 at 0x11: k.cpp:4. (2 locations)\n"),
            (3, false, Some(4))
        );
        assert_eq!(
            read("(y or [n]) Temporary breakpoint 1 (k) pending.\n"),
            (1, true, None)
        );
        assert_eq!(
            read("Hardware access (read/write) watchpoint 4: x\n"),
            (4, false, None)
        );
        assert!(breakpoint("Function \"k\" not defined.\n").is_err());
    }

    #[test]
    fn commas_inside_brackets_and_quotes_do_not_split() {
        assert_eq!(
            split_top_level(r#"a={1, 2}, b="x, \"", c=44 ',', d<e, f>"#).len(),
            4
        );
    }
}
