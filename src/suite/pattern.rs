//! Which tests a filter or a name takes. A case counts as a file of `gdb.rocm`.

use globset::{Glob, GlobMatcher};

use crate::results::test_id::{GPU_FOLDER, TestId};
use crate::sys::command_error::{CommandError, CommandResult};
use crate::sys::text::one_line;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

pub(crate) struct TestPattern {
    /// As the user gave it.
    text: String,
    /// `None` for a bare name.
    folder: Option<GlobMatcher>,
    /// Where a bare name is looked for, or `None` for everywhere.
    bare_folder: Option<&'static str>,
    /// Of a file's name without `.exp`.
    stem: GlobMatcher,
}

/// `lane_info` and `lane-info` are one name.
fn canonical(name: &str) -> String {
    name.replace('_', "-")
}

impl TestPattern {
    /// `--tests`: a whole name, a glob or a folder, with any path before it.
    pub fn name(text: &str) -> CommandResult<Self> {
        Self::new(text, str::to_owned)
    }

    /// `--filter`: the same, but a part of a name is enough unless it ends with `.exp`.
    pub fn filter(text: &str) -> CommandResult<Self> {
        Self::new(text, |stem| {
            match stem.is_empty() || stem.contains(WILDCARDS) {
                true => stem.into(),
                false => format!("*{stem}*"),
            }
        })
    }

    fn new(text: &str, widen: fn(&str) -> String) -> CommandResult<Self> {
        let parts: Vec<&str> = text
            .trim()
            .split('/')
            .filter(|part| !part.is_empty())
            .collect();
        let (folder, file) = match parts[..] {
            [.., folder] if folder.starts_with("gdb.") && !folder.ends_with(".exp") => {
                (Some(folder), "*")
            }
            [.., folder, file] => (Some(folder), file),
            [file] => (None, file),
            [] => (None, ""),
        };
        let stem = file
            .strip_suffix(".exp")
            .map_or_else(|| widen(file), Into::into);
        let glob = |part: &str| match Glob::new(&canonical(part)) {
            Ok(glob) => Ok(glob.compile_matcher()),
            Err(error) => Err(CommandError::Refused(format!(
                "'{}' is no valid glob: {}",
                one_line(text),
                error.kind()
            ))),
        };
        Ok(Self {
            text: text.into(),
            folder: folder.map(glob).transpose()?,
            bare_folder: Some(GPU_FOLDER),
            stem: glob(&stem)?,
        })
    }

    pub fn names_a_folder(&self) -> bool {
        self.folder.is_some()
    }

    /// A bare name then means a file of any folder.
    pub fn in_any_folder(self) -> Self {
        Self {
            bare_folder: None,
            ..self
        }
    }

    /// Whether it asks for whatever fits it in `gdb.rocm`, and not for one test.
    pub fn searches_gpu_folder(&self) -> bool {
        let names_it = self
            .folder
            .as_ref()
            .is_some_and(|glob| glob.is_match(GPU_FOLDER));
        names_it && self.stem.glob().glob().contains(WILDCARDS)
    }

    /// `test` is a case's name, or a file such as `gdb.base/break.exp`.
    fn matches(&self, test: &str) -> bool {
        let (folder, file) = test.split_once('/').unwrap_or((GPU_FOLDER, test));
        let is_in_folder = match &self.folder {
            Some(glob) => glob.is_match(canonical(folder)),
            None => self.bare_folder.is_none_or(|only| folder == only),
        };
        is_in_folder && self.stem.is_match(canonical(file.trim_end_matches(".exp")))
    }

    /// Those of `tests` that it takes. Taking none is an error, in which they are called `kind`.
    pub fn take<'a>(&self, tests: &[&'a str], kind: &str) -> CommandResult<Vec<&'a str>> {
        let taken: Vec<&str> = tests
            .iter()
            .copied()
            .filter(|test| self.matches(test))
            .collect();
        if !taken.is_empty() {
            return Ok(taken);
        }
        let wanted = match tests.iter().any(|test| test.contains('/')) {
            true => TestId::script_named(&self.text),
            false => canonical(&self.text),
        };
        let hint = match similar::get_close_matches(wanted.as_str(), tests, 1, 0.7).first() {
            Some(name) => format!("did you mean {name}?"),
            None => "see `rocgdb-tests list`".into(),
        };
        let text = one_line(&self.text);
        Err(CommandError::Refused(format!(
            "no {kind} matches '{text}'; {hint}"
        )))
    }
}

/// The items whose case any of `filters` takes, or all if there is no filter. A filter that takes
/// nothing is an error, even beside one that does.
pub(crate) fn filter_by_case<T>(
    mut items: Vec<T>,
    case_of: impl Fn(&T) -> String,
    filters: &[String],
    kind: &str,
) -> CommandResult<Vec<T>> {
    let cases: Vec<String> = items.iter().map(&case_of).collect();
    let cases: Vec<&str> = cases.iter().map(String::as_str).collect();
    let mut taken = Vec::new();
    for filter in filters {
        taken.extend(TestPattern::filter(filter)?.take(&cases, kind)?);
    }
    items.retain(|item| filters.is_empty() || taken.contains(&case_of(item).as_str()));
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASES: [&str; 5] = [
        "lane-info",
        "lane-execution",
        "simple",
        "simple-check",
        "convenience_variables",
    ];

    fn taken(filter: &str) -> CommandResult<Vec<&'static str>> {
        TestPattern::filter(filter)?.take(&CASES, "case")
    }

    #[test]
    fn every_spelling_of_a_filter() {
        for filter in [
            "lane-info",
            "lane_info",
            "a/gdb.rocm/lane-info.exp",
            "*info",
            "e-i",
        ] {
            assert_eq!(taken(filter).unwrap(), ["lane-info"], "{filter}");
        }
        assert_eq!(taken("simple").unwrap(), ["simple", "simple-check"]);
        assert_eq!(taken("simple.exp").unwrap(), ["simple"]);
        for all in ["gdb.rocm", "gdb.rocm/", "gdb.rocm/*.exp"] {
            assert_eq!(taken(all).unwrap(), CASES);
        }
        assert_eq!(taken("convenience-var").unwrap(), ["convenience_variables"]);
    }

    #[test]
    fn a_filter_that_takes_nothing_is_an_error() {
        let error = |filter| taken(filter).unwrap_err().to_string();
        assert_eq!(
            error("lane-inof"),
            "no case matches 'lane-inof'; did you mean lane-info?"
        );
        assert!(error("").contains("no case matches"));
        assert!(error("[").contains("no valid glob"));
    }
}
