//! The backtrace that GDB prints of itself when it crashes.

use crate::sys::text::re;

/// How many of the debugger's own frames tell one crash from another.
const OWN_FRAMES: usize = 3;
/// Counting the libraries' frames above those.
const MOST_TOP_FRAMES: usize = 12;
/// Libraries are mapped further than this from the executable.
const LARGEST_EXECUTABLE: u64 = 1 << 30;
/// The part of an address that stays the same wherever its file is loaded.
pub(super) const WITHIN_PAGE: u64 = 0xfff;
/// What GDB prints for a function of which it has no debug information.
pub(super) const UNNAMED: &str = "???";

pub(super) struct BacktraceFrame<'a> {
    pub address: u64,
    pub function: Option<&'a str>,
    /// The file's name and the line.
    pub source: Option<&'a str>,
    /// Whether it is in the debugger's executable, and not in a library.
    pub is_own: bool,
}

impl BacktraceFrame<'_> {
    pub fn name(&self) -> String {
        match self.function {
            Some(function) => function.into(),
            None => format!("{UNNAMED}+{:#05x}", self.address & WITHIN_PAGE),
        }
    }
}

/// The frames of the first backtrace in `text`. The first is that of the function that prints it.
pub(super) fn frames(text: &str) -> Vec<BacktraceFrame<'_>> {
    let Some((_, lines)) = text.split_once("----- Backtrace -----") else {
        return Vec::new();
    };
    let lines = lines.split("\n------").next().unwrap_or_default();
    // GDB prints the first form with libbacktrace, and the second with the C library alone.
    let frame =
        re!(r"(?m)^(?:0x(\w+) (.+)(?:\n\t(?:.*/)?(.+))?|[^(\n]*(?:\(([^+)]*).*\))? ?\[0x(\w+)\]$)");
    let mut frames: Vec<BacktraceFrame> = Vec::new();
    for found in frame.captures_iter(lines) {
        let part = |one, other| found.get(one).or(found.get(other)).map(|it| it.as_str());
        if let Ok(address) = u64::from_str_radix(part(1, 5).unwrap_or_default(), 16) {
            let first = frames.first().map_or(address, |first| first.address);
            frames.push(BacktraceFrame {
                address,
                function: part(2, 4).filter(|name| ![UNNAMED, ""].contains(name)),
                source: found.get(3).map(|source| source.as_str()),
                is_own: address.abs_diff(first) < LARGEST_EXECUTABLE,
            });
        }
    }
    frames
}

pub(super) struct Backtrace<'a> {
    /// `SIGSEGV`.
    pub signal: &'a str,
    frames: Vec<BacktraceFrame<'a>>,
}

impl<'a> Backtrace<'a> {
    pub fn of_fatal_signal(text: &'a str) -> Option<Self> {
        let headline = re!(r"(?m)^Fatal signal: (.*)").captures(text)?.get(1)?;
        let signal = match headline.as_str().trim() {
            "Segmentation fault" => "SIGSEGV",
            "Aborted" => "SIGABRT",
            "Bus error" => "SIGBUS",
            "Floating point exception" => "SIGFPE",
            other => other,
        };
        let frames = frames(&text[headline.end()..]);
        Some(Self { signal, frames })
    }

    /// From where the signal struck, down to the first few frames of the debugger's own. The
    /// frames of `abort` or `strlen` alone would join crashes that have nothing in common.
    pub fn top_frames(&self) -> &[BacktraceFrame<'a>] {
        // The handler's frames come first, and then the C library's return from the signal.
        let return_from_signal = self.frames.iter().position(|frame| !frame.is_own);
        let below = &self.frames[return_from_signal.map_or(0, |place| place + 1)..];
        let mut own = below.iter().enumerate().filter(|(_, frame)| frame.is_own);
        let end = own
            .nth(OWN_FRAMES - 1)
            .map_or(below.len(), |(place, _)| place + 1);
        &below[..end.min(MOST_TOP_FRAMES)]
    }

    /// The function to name in a summary: the debugger's own, if it has a name.
    pub fn function(&self) -> Option<&'a str> {
        let raises_the_signal = re!(r"^_*(?:GI_)?(?:pthread_kill|raise$|abort$)");
        let says_where = |name: &str| !raises_the_signal.is_match(name);
        let named = (self.top_frames().iter()).filter(|it| it.function.is_some_and(says_where));
        // The C library's inner functions, such as `__strlen_avx2`, say least.
        let rank = |frame: &&BacktraceFrame| (!frame.is_own, frame.name().starts_with("__"));
        named.min_by_key(rank)?.function
    }
}
