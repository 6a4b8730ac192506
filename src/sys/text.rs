//! Small tools for text.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::process::Command;

/// A pattern that is compiled on first use. `\d` and `\w` mean ASCII, which compiles far sooner.
macro_rules! re {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            let ascii = $pattern
                .replace(r"\d", "[0-9]")
                .replace(r"\w", "[0-9A-Za-z_]");
            regex::Regex::new(&ascii).expect("a built-in pattern is valid")
        });
        &*PATTERN
    }};
}
pub(crate) use re;

/// A pattern that a case gives, in which `^` and `$` match at each line.
pub(crate) fn multi_line_regex(pattern: &str) -> Result<regex::Regex, regex::Error> {
    regex::RegexBuilder::new(pattern).multi_line(true).build()
}

/// Text as people save it: with or without a byte order mark, UTF-8 or UTF-16, any line ends.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n")
}

/// `word` as a shell would need it.
pub(crate) fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy().replace('\0', "");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+=/.,:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word;
    }
    shlex::try_quote(&word).map_or_else(|_| word.clone(), Cow::into_owned)
}

/// This program, as the user named it.
pub(crate) fn invoked_as() -> std::path::PathBuf {
    std::env::args_os().next().unwrap_or_default().into()
}

/// `command` as a line for a shell, without its environment.
pub(crate) fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// Like `str::contains`, and as quick on megabytes in a build without optimisation.
pub(crate) fn contains(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

/// `bytes` without a last line that has no newline, such as a killed process leaves.
pub(crate) fn whole_lines(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1)]
}

/// At most the last `bytes` of `text`.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    let start = (text.len().saturating_sub(bytes)..).find(|&at| text.is_char_boundary(at));
    &text[start.unwrap_or(0)..]
}

/// At most the first `bytes` of `text`.
pub(crate) fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len()))
        .rev()
        .find(|&at| text.is_char_boundary(at));
    &text[..end.unwrap_or(0)]
}

/// `text` with its middle left out if it is longer than about `bytes`.
pub(crate) fn abridge(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let start = head(text, bytes / 2);
    let end = tail(text, bytes / 2);
    format!(
        "{start}\n[{} bytes left out]\n{end}",
        text.len() - start.len() - end.len()
    )
    .into()
}

/// `text` with control characters spelled out, but for newlines and tabs. Such text cannot steer
/// a terminal, and is legal in XML.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_odd = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_odd) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        if is_odd(c) {
            spelled.extend(c.escape_default())
        } else {
            spelled.push(c)
        }
    }
    spelled.into()
}

/// `text` as one printable line.
pub(crate) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// `text` with `margin` before each line, and a newline after each.
pub(crate) fn indent(text: &str, margin: &str) -> String {
    text.lines().flat_map(|line| [margin, line, "\n"]).collect()
}

/// `1 case`, `2 cases`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Decodes UTF-8 that arrives in pieces. Invalid bytes become U+FFFD, and CR LF becomes LF.
pub(crate) struct Utf8Decoder {
    decoder: encoding_rs::Decoder,
    /// The last piece ended in CR, and the next may start with LF.
    holds_cr: bool,
}

impl Default for Utf8Decoder {
    fn default() -> Self {
        Self {
            decoder: encoding_rs::UTF_8.new_decoder_without_bom_handling(),
            holds_cr: false,
        }
    }
}

impl Utf8Decoder {
    pub fn decode(&mut self, bytes: &[u8]) -> String {
        let mut text = String::from(if self.holds_cr { "\r" } else { "" });
        text.reserve(
            self.decoder
                .max_utf8_buffer_length(bytes.len())
                .unwrap_or_default(),
        );
        // With that much room it takes all the bytes.
        let _ = self.decoder.decode_to_string(bytes, &mut text, false);
        self.holds_cr = text.ends_with('\r');
        text.truncate(text.len() - usize::from(self.holds_cr));
        if text.contains('\r') {
            text.replace("\r\n", "\n")
        } else {
            text
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!((head("añb", 2), tail("añb", 2)), ("a", "b"));
        assert_eq!(abridge("0123456789", 4), "01\n[6 bytes left out]\n89");
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(one_line("a\x1b[2J\r\nPASS"), "a\\u{1b}[2J\\r\\nPASS");
    }

    #[test]
    fn words_are_quoted_only_when_needed() {
        assert_eq!(quote("--out=/a/b"), "--out=/a/b");
        assert_eq!(shlex::split(&quote("a b; $(c)'")).unwrap(), ["a b; $(c)'"]);
    }
}
