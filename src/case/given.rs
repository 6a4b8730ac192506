//! Checks that only some targets can make.

use std::fmt::Debug;

use super::debugger::Debugger;
use super::{Cx, snapshots};
use crate::gdb::model::Stop;
use crate::machine::need::Need;
use crate::sys::error::Result;

/// The checks of [`Cx`], on a target that meets a need. See [`Cx::given`].
#[must_use = "it does nothing until a check is made"]
pub struct Given<'a> {
    pub(super) cx: &'a Cx,
    pub(super) need: Need,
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

    /// [`Cx::check_each`].
    #[track_caller]
    pub fn check_each<A: Debug>(
        self,
        name: impl AsRef<str>,
        rows: &[A],
        holds: impl Fn(&A) -> bool,
    ) {
        if self.cx.supports(self.need, &name) {
            self.cx.check_each(name, rows, holds);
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

/// The checks of [`Debugger`], on a target that meets a need. See [`Debugger::given`].
#[must_use = "it does nothing until a check is made"]
pub struct DebuggerGiven<'a> {
    pub(super) gdb: &'a mut Debugger,
    pub(super) need: Need,
}

impl DebuggerGiven<'_> {
    /// Asks for a second need as well.
    pub fn and(mut self, need: Need) -> Self {
        if self.gdb.cx.has(self.need) {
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

    /// [`Debugger::check_ints`].
    #[track_caller]
    pub fn check_ints(
        self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl IntoIterator<Item: Into<i128>>,
    ) -> Result<()> {
        if self.is_supported(name.as_ref()) {
            self.gdb.check_ints(name, expression, expected)?;
        }
        Ok(())
    }

    /// [`Debugger::check_backtrace`].
    #[track_caller]
    pub fn check_backtrace(self, name: impl AsRef<str>, functions: &[&str]) -> Result<()> {
        if self.is_supported(name.as_ref()) {
            self.gdb.check_backtrace(name, functions)?;
        }
        Ok(())
    }

    /// [`Debugger::check_at`].
    #[track_caller]
    pub fn check_at(self, name: impl AsRef<str>, stop: &Stop, marker: &str) -> Result<()> {
        if self.is_supported(name.as_ref()) {
            self.gdb.check_at(name, stop, marker)?;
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
        self.gdb.cx.supports(self.need, name)
    }
}
