//! Named checks, and the results that a case can give them.

use std::fmt::Debug;

use globset::Glob;
use regex::RegexBuilder;

use super::{Cx, Need};
use crate::event::{CaseEvent, Check, Failure, Verdict};
use crate::text::abridge;
use crate::{Error, Result};

const LONGEST_EVIDENCE: usize = 16 << 10;

/// That the next check is known to fail.
pub(super) struct Expectation {
    failing: Verdict,
    passing: Verdict,
    reason: String,
}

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
        let regex = RegexBuilder::new(pattern).multi_line(true).build();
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
    pub fn xfail(&self, architectures: &[&str], reason: &str) -> &Self {
        self.expect(architectures, Verdict::XFail, Verdict::XPass, reason)
    }

    /// Like [`xfail`](Self::xfail), for a known bug of the debugger: KFAIL or KPASS.
    pub fn kfail(&self, architectures: &[&str], bug: &str) -> &Self {
        self.expect(architectures, Verdict::KFail, Verdict::KPass, bug)
    }

    /// Runs `checks` if the target meets `need`. Otherwise `name` is UNSUPPORTED, with the reason.
    pub fn needing(
        &self,
        need: Need,
        name: &str,
        checks: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        match self.host().setup.unmet(need) {
            Some(reason) => self.record(name, Verdict::Unsupported, Some(reason), None),
            None => return checks(),
        }
        Ok(())
    }

    /// Ends the variant or the case as UNSUPPORTED, through `?`, if the target lacks `need`.
    pub fn require(&self, need: Need) -> Result<()> {
        self.host()
            .setup
            .unmet(need)
            .map_or(Ok(()), |reason| Err(Error::Unsupported(reason)))
    }

    /// Whether the target meets `need`.
    pub fn has(&self, need: Need) -> bool {
        self.require(need).is_ok()
    }

    /// Records a check that was left out.
    pub fn untested(&self, name: &str, reason: &str) {
        self.record(name, Verdict::Untested, Some(reason.into()), None);
    }

    /// Records a check whose outcome could not be told. It fails the run.
    #[track_caller]
    pub fn unresolved(&self, name: &str, reason: &str) {
        self.host().note_site();
        let failure = self.failure(name, reason);
        self.record(
            name,
            Verdict::Unresolved,
            Some(reason.into()),
            Some(failure),
        );
    }

    fn expect(
        &self,
        architectures: &[&str],
        failing: Verdict,
        passing: Verdict,
        reason: &str,
    ) -> &Self {
        let here = self.architecture();
        let matches =
            |glob: &&str| Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(&here));
        let applies = self.host().setup.expect_failures && architectures.iter().any(matches);
        self.0.expectation.replace(applies.then(|| Expectation {
            failing,
            passing,
            reason: reason.into(),
        }));
        self
    }

    #[track_caller]
    pub(crate) fn judge(
        &self,
        name: &str,
        holds: bool,
        explain: impl FnOnce() -> (String, String),
    ) -> bool {
        self.host().note_site();
        let failure = (!holds)
            .then(explain)
            .map(|(expected, actual)| self.failure(&expected, &actual));
        self.conclude(name, None, failure);
        holds
    }

    /// Records a pass, or `failure`, as the case's expectation turns it.
    pub(super) fn conclude(&self, name: &str, remark: Option<String>, failure: Option<Failure>) {
        match (self.0.expectation.take(), failure) {
            (None, None) => self.record(name, Verdict::Pass, remark, None),
            (None, failure) => self.record(name, Verdict::Fail, remark, failure),
            (Some(known), None) => {
                let advice = Some("If it is mended, take the expectation out of the case.".into());
                let failure = Failure {
                    advice,
                    ..self.failure(&format!("a failure: {}", known.reason), "a pass")
                };
                self.record(name, known.passing, Some(known.reason), Some(failure));
            }
            (Some(known), failure) => self.record(name, known.failing, Some(known.reason), failure),
        }
    }

    pub(super) fn failure(&self, expected: &str, actual: &str) -> Failure {
        let site = self.host().site.get().map(|site| {
            let file = site
                .file()
                .rsplit_once("../")
                .map_or(site.file(), |(_, file)| file);
            format!("{file}:{}", site.line())
        });
        Failure {
            site,
            command: self.host().last_command.borrow().clone(),
            expected: abridge(expected, LONGEST_EVIDENCE).into(),
            actual: abridge(actual, LONGEST_EVIDENCE).into(),
            ..Failure::default()
        }
    }

    pub(super) fn full_name(&self, name: &str) -> String {
        self.0
            .prefixes
            .borrow()
            .iter()
            .flat_map(|prefix| [prefix.as_str(), ": "])
            .chain([name])
            .collect()
    }

    pub(super) fn record(
        &self,
        name: &str,
        verdict: Verdict,
        remark: Option<String>,
        failure: Option<Failure>,
    ) {
        let check = Check {
            name: self.full_name(name),
            verdict,
            remark,
            failure,
        };
        self.0.checks_made.set(self.0.checks_made.get() + 1);
        if !verdict.is_unexpected() {
            return self.host().emit(&CaseEvent::Check(check));
        }
        self.host().emit_now(&CaseEvent::Check(check.clone()));
        if !self.0.has_failed.replace(true) {
            self.hand_over(&check);
        }
    }

    /// Turns the error that ended a case or a variant into its last check.
    pub(super) fn record_error(&self, error: Error) {
        let command = self.host().last_command.borrow().clone();
        let name = command
            .as_deref()
            .map_or("start", |command| crate::text::head(command, 80));
        let (name, remark, expected, actual) = match error {
            Error::Unsupported(reason) => {
                return self.record("require failed", Verdict::Unsupported, Some(reason), None);
            }
            Error::Build { program, output } => {
                let failure = Failure {
                    command: None,
                    ..self.failure("that it compiles", &output)
                };
                return self.record(
                    &format!("build {program}"),
                    Verdict::Fail,
                    None,
                    Some(failure),
                );
            }
            Error::Timeout {
                awaited,
                limit,
                actual,
            } => (
                name,
                Some("timeout".into()),
                format!("{awaited} within {limit:.1?}"),
                actual,
            ),
            Error::DebuggerLost { how, last_words } => (
                name,
                Some(format!("the debugger {how}")),
                "a working debugger".into(),
                last_words,
            ),
            Error::Unexpected { expected, actual } => (name, None, expected, actual),
            other => return self.unresolved_here(name, &other.to_string()),
        };
        self.conclude(name, remark, Some(self.failure(&expected, &actual)));
    }

    pub(super) fn unresolved_here(&self, name: &str, what: &str) {
        let failure = self.failure("that the case can go on", what);
        self.record(name, Verdict::Unresolved, None, Some(failure));
    }
}
