//! Named checks, and the results that a case can give them.

use std::fmt::Debug;

use globset::Glob;

use super::Cx;
use crate::expectation::{Expected, Mishap, Outcome};
use crate::results::check::{Check, Verdict};
use crate::sys::text::multi_line_regex;

impl Cx {
    /// Records whether `holds` is true, and returns it. The case goes on either way.
    #[track_caller]
    pub fn check(&self, name: impl AsRef<str>, holds: bool) -> bool {
        self.judge(name.as_ref(), holds, || {
            (name.as_ref().into(), "that it is not so".into())
        })
    }

    /// Checks that `actual` equals `expected`.
    #[track_caller]
    pub fn check_eq<A, E>(&self, name: impl AsRef<str>, actual: A, expected: E) -> bool
    where
        A: PartialEq<E> + Debug,
        E: Debug,
    {
        self.judge(name.as_ref(), actual == expected, || {
            (format!("{expected:?}"), format!("{actual:?}"))
        })
    }

    /// Checks that `holds` is true of `actual`, which a failure shows.
    #[track_caller]
    pub fn check_that<A: Debug>(
        &self,
        name: impl AsRef<str>,
        actual: A,
        holds: impl FnOnce(&A) -> bool,
    ) -> bool {
        self.judge(name.as_ref(), holds(&actual), || {
            (name.as_ref().into(), format!("{actual:?}"))
        })
    }

    /// Checks that `text` holds a match for the regular expression `pattern`, in which `^` and `$`
    /// match at each line. Returns the groups of the match, with the whole match as group 0.
    #[track_caller]
    pub fn check_match(
        &self,
        name: impl AsRef<str>,
        text: &str,
        pattern: &str,
    ) -> Option<Vec<String>> {
        let regex = multi_line_regex(pattern);
        let groups = regex
            .as_ref()
            .ok()
            .and_then(|regex| regex.captures(text))
            .map(|found| {
                found
                    .iter()
                    .map(|group| group.map_or("", |group| group.as_str()).to_owned())
                    .collect()
            });
        self.judge(name.as_ref(), groups.is_some(), || match &regex {
            Ok(_) => (format!("a match for /{pattern}/"), text.into()),
            Err(error) => ("a valid pattern".into(), error.to_string()),
        });
        groups
    }

    /// Expects the next check to fail on architectures that match one of the globs, through a
    /// fault outside the debugger. It is then XFAIL, or XPASS (which fails the run) once it passes.
    /// An entry in `expectations.toml` does the same with no rebuild, and under any condition.
    pub fn xfail(&self, architectures: &[&str], reason: &str) -> &Self {
        self.expect(architectures, Outcome::XFail, reason)
    }

    /// Like [`xfail`](Self::xfail), for a known bug of the debugger: KFAIL or KPASS.
    pub fn kfail(&self, architectures: &[&str], bug: &str) -> &Self {
        self.expect(architectures, Outcome::KFail, bug)
    }

    /// After [`xfail`](Self::xfail) or [`kfail`](Self::kfail): a crash, a timeout or another error
    /// before that check is the known failure too. Otherwise it fails the case as usual.
    pub fn covering_errors(&self) -> &Self {
        let verdicts = &self.0.verdicts;
        let expected = verdicts.take_expectation();
        verdicts.expect(expected.map(|expected| Expected {
            covers: vec![Mishap::Crash, Mishap::Timeout, Mishap::Error],
            ..expected
        }));
        self
    }

    /// Records a check that was left out.
    pub fn untested(&self, name: &str, reason: &str) {
        self.conclude(Check::new(name, Verdict::Untested, Some(reason.into())));
    }

    /// Records a check whose outcome could not be told. It fails the run.
    #[track_caller]
    pub fn unresolved(&self, name: &str, reason: &str) {
        self.note_site();
        self.conclude(Check {
            failure: Some(self.context().log.failure(name, reason)),
            ..Check::new(name, Verdict::Unresolved, Some(reason.into()))
        });
    }

    fn expect(&self, architectures: &[&str], outcome: Outcome, reason: &str) -> &Self {
        let here = self.facts().architecture;
        let matches =
            |glob: &&str| Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(&here));
        let applies = architectures.iter().any(matches);
        self.0.verdicts.expect(applies.then(|| Expected {
            outcome,
            reason: reason.into(),
            covers: Vec::new(),
        }));
        self
    }

    /// Records whether `holds`. `explain` gives what was expected and what came.
    #[track_caller]
    pub(crate) fn judge(
        &self,
        name: &str,
        holds: bool,
        explain: impl FnOnce() -> (String, String),
    ) -> bool {
        self.note_site();
        if holds {
            self.conclude(Check::passed(name));
        } else {
            let (expected, actual) = explain();
            self.conclude(Check::failed(
                name,
                self.context().log.failure(&expected, &actual),
            ));
        }
        holds
    }
}
