//! The quotes, brackets and escapes of C, in which a debugger prints values.

/// The bytes of `text` that lie outside quotes, each with its offset and its depth in brackets.
/// A bracket has the depth of what surrounds it.
pub(crate) fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let mut depth = 0_usize;
    let mut quote = None;
    let mut escaped = false;
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match (quote, byte) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"') => quote = Some(byte),
            (None, b'\'') if !ends_in_word(&text[..at]) => quote = Some(byte),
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

/// Tells the apostrophe of `can't`, in one of gdb's errors, from the quote of `L'a'`.
fn ends_in_word(text: &str) -> bool {
    matches!(text.as_bytes(), [.., a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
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
    let mut bytes = Vec::new();
    let mut rest = text.bytes().peekable();
    while let Some(byte) = rest.next() {
        let escape = if byte == b'\\' { rest.next() } else { None };
        bytes.push(match escape {
            None => byte,
            Some(first @ b'0'..=b'7') => (0..2)
                .filter_map(|_| rest.next_if(|digit| (b'0'..=b'7').contains(digit)))
                .fold(first - b'0', |sum, digit| {
                    sum.wrapping_mul(8) + (digit - b'0')
                }),
            Some(b'a') => 0x07,
            Some(b'b') => 0x08,
            Some(b'v') => 0x0b,
            Some(b'f') => 0x0c,
            Some(b'n') => b'\n',
            Some(b't') => b'\t',
            Some(b'r') => b'\r',
            Some(b'e') => 0x1b,
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_escape_that_gdb_prints_is_undone() {
        assert_eq!(
            unescape(r#"\a\b\t\n\v\f\r\e\033\\\""#),
            "\x07\x08\t\n\x0b\x0c\r\x1b\x1b\\\""
        );
    }

    #[test]
    fn commas_inside_brackets_and_quotes_do_not_split() {
        assert_eq!(
            split_top_level(r#"a={1, 2}, b="x, \"", c=44 ',', d<e, f>"#).len(),
            4
        );
    }
}
