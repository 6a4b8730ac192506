//! One named result, and how it is put into words.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::results::masking::lasting_name;
use crate::sys::error::Error;
use crate::sys::text::{abridge, indent, one_line, printable};

/// The most that a failure shows of what it expected, and of what came.
pub(crate) const LONGEST_EVIDENCE: usize = 16 << 10;

/// DejaGnu's results.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Verdict {
    Pass,
    Fail,
    XPass,
    XFail,
    KPass,
    KFail,
    Unresolved,
    Untested,
    Unsupported,
}

impl Verdict {
    pub const ALL: [Self; 9] = [
        Self::Pass,
        Self::Fail,
        Self::XPass,
        Self::XFail,
        Self::KPass,
        Self::KFail,
        Self::Unresolved,
        Self::Untested,
        Self::Unsupported,
    ];

    pub fn label(self) -> &'static str {
        self.into()
    }

    /// Whether this result fails the run.
    pub fn is_unexpected(self) -> bool {
        matches!(
            self,
            Self::Fail | Self::XPass | Self::KPass | Self::Unresolved
        )
    }

    /// Whether the check did not pass, and leaves the run green all the same.
    pub fn is_excused(self) -> bool {
        self != Self::Pass && !self.is_unexpected()
    }

    /// Whether the check was really made.
    pub fn was_tested(self) -> bool {
        !matches!(self, Self::Untested | Self::Unsupported)
    }
}

/// One named result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Check {
    /// With its prefixes, without the case's name. The same whether it passes or fails.
    pub name: String,
    pub verdict: Verdict,
    /// `timeout`, or the reason for an XFAIL, a KFAIL or an UNSUPPORTED. No part of the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Absent where a check simply did not hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// It failed in the same way in the run that `--baseline` named.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_old: bool,
}

/// What made a check fail. These are also the words of `covers` in an expectation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cause {
    /// The debugger crashed, or said that it cannot go on.
    Crash,
    Timeout,
    Sanitizer,
    Build,
    Snapshot,
    /// The debugger or the program did something after which the case could not go on.
    Error,
    /// No check stores this one; see [`Check::breakdown`].
    Unresolved,
}

impl Check {
    /// The result of a case that has no other. `place` is where it ended.
    pub fn none_made(place: Failure) -> Self {
        let failure = Failure {
            expected: "that the case can go on".into(),
            actual: "it ended without one".into(),
            ..place
        };
        Self::unresolved("the case makes a check", failure)
    }

    pub fn new(name: impl Into<String>, verdict: Verdict, remark: Option<String>) -> Self {
        Self {
            name: name.into(),
            verdict,
            remark,
            failure: None,
            cause: None,
            is_old: false,
        }
    }

    pub fn passed(name: impl Into<String>) -> Self {
        Self::new(name, Verdict::Pass, None)
    }

    pub fn failed(name: impl Into<String>, failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::new(name, Verdict::Fail, None)
        }
    }

    pub fn unresolved(name: impl Into<String>, failure: Failure) -> Self {
        Self {
            verdict: Verdict::Unresolved,
            ..Self::failed(name, failure)
        }
    }

    pub fn caused_by(self, cause: Cause) -> Self {
        Self {
            cause: Some(cause),
            ..self
        }
    }

    /// The result that stands for an error. `place` gives its site and its command, after which
    /// it is named.
    pub fn of_error(error: Error, place: Failure) -> Self {
        let name = place
            .command
            .as_deref()
            .map_or("start".into(), lasting_name);
        let failed = |expected: String, actual: &str, cause| {
            let actual = abridge(actual, LONGEST_EVIDENCE).into();
            Self::failed(
                &name,
                Failure {
                    expected,
                    actual,
                    ..place.clone()
                },
            )
            .caused_by(cause)
        };
        match error {
            Error::Unsupported(reason) => {
                Self::new("require failed", Verdict::Unsupported, Some(reason))
            }
            Error::Build { program, output } => {
                let mut check = failed("that it compiles".into(), &output, Cause::Build);
                check.name = format!("build {program}");
                check.failure = check.failure.map(|failure| Failure {
                    command: None,
                    ..failure
                });
                check
            }
            Error::Timeout {
                awaited,
                limit,
                actual,
            } => Self {
                remark: Some("timeout".into()),
                ..failed(
                    format!("{awaited} within {limit:.1?}"),
                    &actual,
                    Cause::Timeout,
                )
            },
            Error::DebuggerLost { how, last_words } => Self {
                remark: Some(format!("the debugger {how}")),
                ..failed("a working debugger".into(), &last_words, Cause::Crash)
            },
            Error::Unexpected { expected, actual } => failed(expected, &actual, Cause::Error),
            Error::Setup(_)
            | Error::BadFile(_)
            | Error::Misuse(_)
            | Error::Other(_)
            | Error::Io { .. } => Self {
                verdict: Verdict::Unresolved,
                ..failed(
                    "that the case can go on".into(),
                    &error.to_string(),
                    Cause::Error,
                )
            },
        }
    }

    /// What went wrong, if it is worse than a check or a snapshot that does not hold. Only an
    /// expectation that names this cause excuses it.
    pub fn breakdown(&self) -> Option<Cause> {
        match self.cause {
            None | Some(Cause::Snapshot | Cause::Error) if self.verdict == Verdict::Unresolved => {
                Some(Cause::Unresolved)
            }
            cause => cause.filter(|cause| *cause != Cause::Snapshot),
        }
    }

    /// Whether it only says that the run stopped before the test had ended.
    pub fn is_of_a_stopped_run(&self) -> bool {
        let remark = self.remark.as_deref();
        remark.is_some_and(|remark| remark.starts_with("the run stopped"))
    }

    /// Whether it shows that the debugger itself is unhealthy.
    pub fn is_a_crash(&self) -> bool {
        matches!(self.cause, Some(Cause::Crash | Cause::Sanitizer))
    }
}

/// Why a check failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    /// `cases/lane_info.rs:31`.
    pub site: Option<String>,
    /// The last command sent to the debugger.
    pub command: Option<String>,
    pub expected: String,
    pub actual: String,
    /// A unified diff, for a snapshot.
    pub diff: Option<String>,
    /// What to do about it.
    pub advice: Option<String>,
    /// The debugger's core file, relative to the output folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub core: Option<PathBuf>,
}

/// A check's name with its remark, as DejaGnu writes them.
pub(crate) fn title(check: &Check) -> String {
    let name = one_line(&check.name);
    let Some(remark) = &check.remark else {
        return name;
    };
    let label = match check.verdict {
        Verdict::XFail | Verdict::XPass | Verdict::KPass => "PRMS ",
        Verdict::KFail => "PRMS: ",
        _ => "",
    };
    // Readers take the last pair of parentheses for the remark.
    format!(
        "{name} ({label}{})",
        one_line(remark).replace('(', "[").replace(')', "]")
    )
}

/// Why a check failed, as indented lines.
pub(crate) fn explain(check: &Check) -> String {
    let Some(failure) = &check.failure else {
        return String::new();
    };
    let expected = Some(&*failure.expected).filter(|expected| !expected.is_empty());
    let actual = Some(&*failure.actual).filter(|actual| !actual.is_empty());
    // A diff shows what came.
    let nothing = expected
        .filter(|_| failure.diff.is_none())
        .and(Some("nothing"));
    let fields = [
        ("at", failure.site.as_deref()),
        ("command", failure.command.as_deref()),
        ("expected", expected),
        ("got", actual.or(nothing)),
    ];
    let mut text = String::new();
    for (label, value) in fields
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?.trim_matches('\n'))))
    {
        text += &format!(
            "    {:<10}{}\n",
            format!("{label}:"),
            indent(value, &" ".repeat(14)).trim()
        );
    }
    text.extend(
        [&failure.diff, &failure.advice]
            .into_iter()
            .flatten()
            .map(|part| indent(part, "    ")),
    );
    printable(&text).into()
}
