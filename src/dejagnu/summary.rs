//! Reading a `gdb.sum`, whether DejaGnu wrote it or we did.

use crate::results::check::Verdict;

/// The variation of a run that names no board.
pub(crate) const PLAIN_VARIATION: &str = "unix";
/// How the row starts that `make check` adds to the counts.
pub(crate) const CORE_FILES_ROW: &str = "# of unexpected core files";

/// What a line of a summary reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SummaryLabel {
    Result(Verdict),
    Error,
    Warning,
    /// The name of the result before it has been used already.
    Duplicate,
    /// The name of the result before it holds the source or build folder.
    Path,
}

impl SummaryLabel {
    const REMARKS: [Self; 4] = [Self::Error, Self::Warning, Self::Duplicate, Self::Path];

    pub fn label(self) -> &'static str {
        match self {
            Self::Result(verdict) => verdict.label(),
            Self::Error => "ERROR",
            Self::Warning => "WARNING",
            Self::Duplicate => "DUPLICATE",
            Self::Path => "PATH",
        }
    }

    /// Splits `FAIL: text` into its two parts.
    fn split(line: &str) -> Option<(Self, &str)> {
        let (label, text) = line.split_once(": ")?;
        Some((Self::all().find(|it| it.label() == label)?, text))
    }

    fn all() -> impl Iterator<Item = Self> {
        let results = Verdict::ALL.into_iter().map(Self::Result);
        results.chain(Self::REMARKS)
    }
}

/// Whether `dg-extract-results.py` or another reader could take `line` for a result, or for the start
/// or end of a section.
pub(crate) fn looks_like_summary_line(line: &[u8]) -> bool {
    let has_label = |label: SummaryLabel| {
        let rest = line.strip_prefix(label.label().as_bytes());
        rest.is_some_and(|rest| rest.starts_with(b":"))
    };
    line.starts_with(b"\t\t=== ")
        || line.starts_with(b"Running target ")
        || (line.starts_with(b"Running ") && line.trim_ascii_end().ends_with(b" ..."))
        || SummaryLabel::all().any(has_label)
}

/// The kinds of line that say something about a run.
#[derive(Debug, PartialEq)]
pub(crate) enum SummaryLine<'a> {
    /// The banner that a run starts with.
    Start,
    /// An entry of the schedule of variations. Free text later in the file can look the same.
    Scheduled,
    /// The results of this board and its flags, such as `unix/-m32`, begin.
    Variation(&'a str),
    /// Our own summaries name the target.
    Target(&'a str),
    /// The results of this file begin.
    Script(&'a str),
    Labelled(SummaryLabel, &'a str),
    /// The banner before the counts of one variation among several.
    VariationEnd,
    /// The banner before the counts of the whole run.
    End,
    CoreFiles(usize),
}

impl<'a> SummaryLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        Some(if let Some((label, text)) = SummaryLabel::split(line) {
            Self::Labelled(label, text)
        } else if let Some(name) = line.strip_prefix("Running target ") {
            Self::Variation(name.trim_end())
        } else if let Some(script) = running_script(line) {
            Self::Script(script)
        } else if let Some(target) = line.strip_prefix("Using target ") {
            Self::Target(target)
        } else if let Some(count) = line.strip_prefix(CORE_FILES_ROW) {
            Self::CoreFiles(count.trim().parse().ok()?)
        } else {
            match line.trim() {
                "=== gdb tests ===" => Self::Start,
                "=== gdb Summary ===" => Self::End,
                banner if banner.starts_with("=== gdb Summary for ") => Self::VariationEnd,
                _ if line.starts_with(' ') => Self::Scheduled,
                _ => return None,
            }
        })
    }
}

/// One line that starts with a label, and where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SummaryEntry<'a> {
    /// The board and its flags, such as `unix/-m32`.
    pub variation: &'a str,
    /// The file that was running, such as `gdb.base/break.exp`.
    pub script: Option<&'a str>,
    pub outcome: SummaryLabel,
    /// All that follows the label.
    pub text: &'a str,
}

#[derive(Debug, Default)]
pub(crate) struct GdbSum<'a> {
    pub entries: Vec<SummaryEntry<'a>>,
    /// In the order in which they ran.
    pub variations: Vec<&'a str>,
    /// Our own summaries name it.
    pub target: Option<&'a str>,
    /// How many core files the run left behind.
    pub core_files: usize,
    /// Whether it has the banner that a run starts with, but not the one that it ends with.
    pub is_cut_off: bool,
}

impl<'a> GdbSum<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut summary = Self::default();
        let mut variation = PLAIN_VARIATION;
        let mut script = None;
        for line in text.lines().filter_map(SummaryLine::parse) {
            match line {
                SummaryLine::Start => summary.is_cut_off = true,
                SummaryLine::Scheduled | SummaryLine::VariationEnd => {}
                SummaryLine::Variation(name) => (variation, script) = (name, None),
                SummaryLine::Target(target) => summary.target = Some(target),
                SummaryLine::Script(path) => script = Some(path),
                SummaryLine::Labelled(outcome, text) => {
                    if !summary.variations.contains(&variation) {
                        summary.variations.push(variation);
                    }
                    summary.entries.push(SummaryEntry {
                        variation,
                        script,
                        outcome,
                        text,
                    });
                }
                SummaryLine::End => (summary.is_cut_off, script) = (false, None),
                // With several variations, the last row is the total.
                SummaryLine::CoreFiles(count) => summary.core_files = count,
            }
        }
        summary
    }

    pub fn result_count(&self) -> usize {
        let is_result = |entry: &&SummaryEntry| matches!(entry.outcome, SummaryLabel::Result(_));
        self.entries.iter().filter(is_result).count()
    }
}

/// `gdb.base/break.exp`, from `Running /src/testsuite/gdb.base/break.exp ...`.
fn running_script(line: &str) -> Option<&str> {
    let path = line
        .trim_end()
        .strip_prefix("Running ")?
        .strip_suffix(" ...")?;
    match path.rmatch_indices('/').nth(1) {
        Some((slash, _)) => Some(&path[slash + 1..]),
        None => Some(path),
    }
}

/// `name` without a final remark such as ` (timeout)`, if it has one. Parentheses that are all of
/// the name after a prefix, as in `casts.exp: (long *)`, are no remark.
pub(crate) fn without_remark(name: &str) -> Option<&str> {
    let inside = name.strip_suffix(')')?;
    let mut depth = 0;
    for (at, character) in inside.char_indices().rev() {
        match character {
            ')' => depth += 1,
            '(' if depth > 0 => depth -= 1,
            '(' => {
                let before = inside[..at].strip_suffix(' ')?;
                return (!before.is_empty() && !before.ends_with(':')).then_some(before);
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Lines of a summary, whole or damaged, among any others.
    fn summary_like_text() -> impl Strategy<Value = String> {
        let start = "(PASS: |FAIL: |ERROR: |DUPLICATE: |Running |Running target |Using target |# of unexpected core files|\t\t=== gdb (tests|Summary) ===|    )?";
        let line = (
            start,
            "[ab/é(): .0-9\t\r]{0,24}|\\PC{0,12}",
            "( \\.\\.\\.| \\(timeout\\))?",
        );
        let line = line.prop_map(|(start, text, end)| format!("{start}{text}{end}\n"));
        proptest::collection::vec(line, 0..30).prop_map(|lines| lines.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_with_no_result_lost_or_invented(text in summary_like_text()) {
            let summary = GdbSum::parse(&text);
            let lines = summary.entries.iter().map(|entry| format!("{}: {}", entry.outcome.label(), entry.text));
            let is_labelled = |line: &&str| ["PASS: ", "FAIL: ", "ERROR: ", "DUPLICATE: "].iter().any(|label| line.starts_with(label));
            prop_assert_eq!(lines.collect::<Vec<_>>(), text.lines().filter(is_labelled).collect::<Vec<_>>());
            for entry in &summary.entries {
                prop_assert!(summary.variations.contains(&entry.variation));
                if let Some(name) = without_remark(entry.text) {
                    prop_assert!(entry.text[name.len()..].starts_with(" ("));
                }
            }
        }
    }

    #[test]
    fn a_remark_is_a_balanced_group_after_a_name() {
        let cases = [
            ("a.exp: run (timeout)", Some("a.exp: run")),
            ("a.exp: run (got f (1))", Some("a.exp: run")),
            ("a.exp: (long *) (timeout)", Some("a.exp: (long *)")),
            ("a.exp: (long *)", None),
            ("a.exp: print f(1)", None),
            ("a.exp: smile :)", None),
        ];
        for (name, expected) in cases {
            assert_eq!(without_remark(name), expected, "{name}");
        }
    }

    #[test]
    fn an_error_belongs_to_the_file_and_variation_that_ran() {
        let text = "Running target unix/-m32\nRunning /a/b/gdb.x/y.exp ...\nERROR: lost\n";
        let expected = SummaryEntry {
            variation: "unix/-m32",
            script: Some("gdb.x/y.exp"),
            outcome: SummaryLabel::Error,
            text: "lost",
        };
        assert_eq!(GdbSum::parse(text).entries, [expected]);
    }
}
