//! Frames and backtraces.

use super::unwrapped_lines;
use crate::gdb::model::Frame;
use crate::gdb::syntax::{outside_quotes, split_top_level};
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// One frame, with or without `#N` and an address.
pub(crate) fn frame(text: &str) -> Option<Frame> {
    let start = re!(r"^(?:#(\d+) +)?(?:(?:\w+#)?0x([0-9a-f]+) in )?").captures(text)?;
    let rest = &text[start[0].len()..];
    let mut frame = Frame {
        level: start.get(1).and_then(|level| level.as_str().parse().ok()),
        address: start
            .get(2)
            .and_then(|pc| u64::from_str_radix(pc.as_str(), 16).ok()),
        ..Frame::default()
    };
    if rest.starts_with('<') && rest.ends_with('>') && frame.level.is_some() {
        frame.function = rest.into();
        return Some(frame);
    }

    let (function, arguments, place) = rest.match_indices(" (").find_map(|(at, _)| {
        let list = &rest[at + 1..];
        let (end, ..) =
            outside_quotes(list).find(|&(_, byte, depth)| byte == b')' && depth == 0)?;
        let place = &list[end + 1..];
        let is_last = place.is_empty() || place.starts_with(" at ") || place.starts_with(" from ");
        is_last.then(|| (&rest[..at], &list[1..end], place))
    })?;
    if function.is_empty() || function.contains('\t') {
        return None;
    }
    frame.function = function.into();
    for argument in split_top_level(arguments) {
        let (name, value) = argument.split_once('=').unwrap_or(("", argument));
        let value = value
            .strip_prefix(&format!("{name}@entry="))
            .unwrap_or(value);
        frame.arguments.push((name.into(), value.into()));
    }
    if let Some(source) = place.strip_prefix(" at ") {
        let (file, line) = source.rsplit_once(':')?;
        frame.line = Some(line.parse().ok()?);
        frame.file = Some(file.into());
    }
    frame.library = place.strip_prefix(" from ").map(Into::into);
    Some(frame)
}

pub(crate) fn backtrace(text: &str) -> Result<Vec<Frame>> {
    let lines = unwrapped_lines(text);
    let frames = lines
        .iter()
        .filter(|(line, _)| line.starts_with('#'))
        .map(|(line, _)| frame(line));
    let frames: Option<Vec<Frame>> = frames.collect();
    frames
        .filter(|frames| !frames.is_empty())
        .ok_or_else(|| Error::unexpected("a backtrace", text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_with_awkward_parts() {
        let text = r#"#2  0x00ff in ns::f<void (*)(int), 3u> (s=0x1 ") at x:1", n=n@entry=4) at /a (b)/é.cpp:7"#;
        let found = frame(text).unwrap();
        assert_eq!((found.level, found.address), (Some(2), Some(0xff)));
        assert_eq!(found.function, "ns::f<void (*)(int), 3u>");
        assert_eq!(found.argument("s"), Some(r#"0x1 ") at x:1""#));
        assert_eq!(found.argument("n"), Some("4"));
        assert_eq!(
            (found.file.as_deref(), found.line),
            (Some("/a (b)/é.cpp"), Some(7))
        );
    }

    #[test]
    fn an_apostrophe_in_an_error_opens_no_quote() {
        let error = "<error reading variable: can't compute CFA for this frame>";
        let found = frame(&format!("#0  k (n={error}, c=41 L')') at k.cpp:5")).unwrap();
        assert_eq!(found.argument("n"), Some(error));
        assert_eq!(found.argument("c"), Some("41 L')'"));
        assert_eq!(found.line, Some(5));
    }

    #[test]
    fn frames_without_source() {
        let found = frame("0x10 in ?? () from /lib/libc.so.6").unwrap();
        assert_eq!(
            (&*found.function, found.library.as_deref()),
            ("??", Some("/lib/libc.so.6"))
        );
        assert_eq!(
            frame("(anonymous namespace)::k ()").unwrap().function,
            "(anonymous namespace)::k"
        );
        assert_eq!(frame("#1  <signal handler called>").unwrap().level, Some(1));
        assert_eq!(frame("12\t  call (x)"), None);
    }

    #[test]
    fn a_backtrace_needs_frames() {
        assert_eq!(
            backtrace("#0  a (\n    x=1)\n    at f.c:1\n#1  b () at f.c:2\n")
                .unwrap()
                .len(),
            2
        );
        assert!(backtrace("No stack.\n").is_err());
    }
}
