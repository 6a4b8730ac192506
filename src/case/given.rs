//! Checks that only some targets can make.

use std::fmt::Debug;

use super::debugger::Debugger;
use super::{Cx, snapshots};
use crate::machine::need::Need;
use crate::results::check::{Check, Verdict};
use crate::sys::error::{Error, Result};

impl Cx {
    /// Makes the check that follows UNSUPPORTED on a target that lacks `need`. The check's
    /// arguments are worked out on every target; [`Debugger::given`] also holds a command back.
    pub fn given(&self, need: Need) -> Given<'_> {
        Given { cx: self, need }
    }

    /// Whether the target meets `need`, for an `if` around several checks. If it does not, `name`
    /// stands for them as UNSUPPORTED.
    pub fn supports(&self, need: Need, name: impl AsRef<str>) -> bool {
        let Some(reason) = self.context().unmet(need) else {
            return true;
        };
        self.conclude(Check::new(
            name.as_ref(),
            Verdict::Unsupported,
            Some(reason),
        ));
        false
    }

    /// Ends the variant or the case as UNSUPPORTED, through `?`, unless `holds`. This is for what
    /// no [`Need`] names, and `reason` says what is missing.
    pub fn require_that(&self, holds: bool, reason: impl Into<String>) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(Error::Unsupported(reason.into()))
        }
    }
}

/// The checks of [`Cx`], on a target that meets a need. See [`Cx::given`].
#[must_use = "it does nothing until a check is made"]
pub struct Given<'a> {
    cx: &'a Cx,
    need: Need,
}

impl Given<'_> {
    /// Asks for a second need as well.
    pub fn and(mut self, need: Need) -> Self {
        if self.cx.has(self.need) {
            self.need = need;
        }
        self
    }

    /// [`Cx::check`].
    #[track_caller]
    pub fn check(self, name: impl AsRef<str>, holds: bool) {
        if self.cx.supports(self.need, &name) {
            self.cx.check(name, holds);
        }
    }

    /// [`Cx::check_eq`].
    #[track_caller]
    pub fn check_eq<A, E>(self, name: impl AsRef<str>, actual: A, expected: E)
    where
        A: PartialEq<E> + Debug,
        E: Debug,
    {
        if self.cx.supports(self.need, &name) {
            self.cx.check_eq(name, actual, expected);
        }
    }

    /// [`Cx::check_match`].
    #[track_caller]
    pub fn check_match(self, name: impl AsRef<str>, text: &str, pattern: &str) {
        if self.cx.supports(self.need, &name) {
            self.cx.check_match(name, text, pattern);
        }
    }

    /// [`Cx::snapshot`].
    #[track_caller]
    pub fn snapshot(self, name: &str, text: &str) {
        if self.cx.supports(self.need, snapshots::check_name(name)) {
            self.cx.snapshot(name, text);
        }
    }
}

impl Debugger {
    /// Makes the check that follows UNSUPPORTED on a target that lacks `need`. Its command is
    /// then not sent.
    pub fn given(&mut self, need: Need) -> DebuggerGiven<'_> {
        DebuggerGiven { gdb: self, need }
    }
}

/// The checks of [`Debugger`], on a target that meets a need. See [`Debugger::given`].
#[must_use = "it does nothing until a check is made"]
pub struct DebuggerGiven<'a> {
    gdb: &'a mut Debugger,
    need: Need,
}

impl DebuggerGiven<'_> {
    /// Asks for a second need as well.
    pub fn and(mut self, need: Need) -> Self {
        if self.gdb.case().has(self.need) {
            self.need = need;
        }
        self
    }

    /// [`Debugger::check`].
    #[track_caller]
    pub fn check(self, name: impl AsRef<str>, command: &str, pattern: &str) -> Result<()> {
        if self.is_supported(name.as_ref()) {
            self.gdb.check(name, command, pattern)?;
        }
        Ok(())
    }

    /// [`Debugger::check_int`].
    #[track_caller]
    pub fn check_int(
        self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl Into<i128>,
    ) -> Result<()> {
        if self.is_supported(name.as_ref()) {
            self.gdb.check_int(name, expression, expected)?;
        }
        Ok(())
    }

    /// [`Debugger::snapshot`].
    #[track_caller]
    pub fn snapshot<const N: usize>(self, name: &str, commands: [&str; N]) -> Result<()> {
        if self.is_supported(&snapshots::check_name(name)) {
            self.gdb.snapshot(name, commands)?;
        }
        Ok(())
    }

    fn is_supported(&self, name: &str) -> bool {
        self.gdb.case().supports(self.need, name)
    }
}
