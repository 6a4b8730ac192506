//! Cuts the debugger's output into replies, however it arrives.

/// The value of `set prompt`. Readline drops the \001 and \002, and `show prompt` spells the rest out.
pub(super) const PROMPT_SETTING: &str = r"\001\037\002(gdb) ";
pub(super) const PROMPT: &str = "\x1f(gdb) ";
pub(super) const PROMPT_MARK: char = '\x1f';
const QUESTIONS: [&str; 3] = ["(y or n) ", "(y or [n]) ", "([y] or n) "];

#[derive(Default)]
pub(super) struct Framer {
    pending: String,
    /// No delimiter starts before this offset. It keeps a long reply linear.
    searched: usize,
}

impl Framer {
    pub fn push(&mut self, text: &str) {
        self.pending += text;
    }

    pub fn pending(&self) -> &str {
        &self.pending
    }

    /// The text before the next `delimiter`.
    pub fn take_until(&mut self, delimiter: &str) -> Option<String> {
        let Some(found) = memchr::memmem::find(
            &self.pending.as_bytes()[self.searched..],
            delimiter.as_bytes(),
        ) else {
            self.searched = self.pending.len().saturating_sub(delimiter.len() - 1);
            return None;
        };
        let end = self.searched + found;
        let rest = self.pending.split_off(end + delimiter.len());
        let mut text = self.take_all();
        text.truncate(end);
        self.pending = rest;
        Some(text)
    }

    pub fn take_all(&mut self) -> String {
        self.searched = 0;
        std::mem::take(&mut self.pending)
    }

    /// Whether the text so far ends as a question does. Other text may, too.
    pub fn ends_like_question(&self) -> bool {
        QUESTIONS
            .iter()
            .any(|question| self.pending.ends_with(question))
    }

    /// Whether it ends as the prompt inside `define` or `commands` does.
    pub fn ends_like_inner_prompt(&self) -> bool {
        let before = self
            .pending
            .strip_suffix('>')
            .map(|before| before.trim_end_matches(' '));
        before.is_some_and(|before| before.is_empty() || before.ends_with('\n'))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn replies<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> (Vec<String>, String) {
        let mut decoder = crate::sys::text::Utf8Decoder::default();
        let mut framer = Framer::default();
        let mut replies = Vec::new();
        for chunk in chunks {
            framer.push(&decoder.decode(chunk));
            replies.extend(std::iter::from_fn(|| framer.take_until(PROMPT)));
        }
        (replies, framer.take_all())
    }

    #[test]
    fn only_the_marked_prompt_ends_a_reply() {
        let stream = b"a (gdb) b\r\n\x1f(gdb) caf\xc3\xa9 \xff\x1f(gdb) later";
        assert_eq!(
            replies(stream.chunks(1)),
            (
                vec!["a (gdb) b\n".into(), "café \u{fffd}".into()],
                "later".into()
            )
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_chunking_gives_the_same_replies(
            pieces in prop::collection::vec(prop_oneof![
                prop::sample::select(&[PROMPT, "(gdb) ", "\x1f", "\r\n", "\r", "é€😀"][..]).prop_map(Vec::from),
                prop::collection::vec(any::<u8>(), 0..6),
            ], 0..40),
            cuts in prop::collection::vec(1..9_usize, 1..20),
        ) {
            let stream = pieces.concat();
            let mut rest = &stream[..];
            let mut cuts = cuts.into_iter().cycle();
            let chunks = std::iter::from_fn(|| rest.split_off(..cuts.next()?.min(rest.len())).filter(|chunk| !chunk.is_empty()));
            prop_assert_eq!(replies(chunks), replies([&stream[..]].into_iter()));
        }
    }
}
