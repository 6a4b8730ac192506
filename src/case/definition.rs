//! A case as the runner sees it before it runs.

use std::time::Duration;

use super::Cx;
use crate::compile::program::Program;
use crate::machine::need::{Gpus, Need};
use crate::sys::error::Result;

/// A named debugging story, and what it needs in order to run.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) body: fn(&Cx) -> Result<()>,
    pub(crate) needs: &'static [Need],
    pub(crate) gpus: Gpus,
    pub(crate) limit: Option<Duration>,
    pub(crate) parts: usize,
    programs: Option<fn() -> Vec<Program>>,
    /// That of a script, which is known only at run time.
    program: Option<&'static Program>,
}

impl Case {
    /// A case that leases one GPU and debugs `programs/NAME.cpp`.
    pub const fn new(name: &'static str, body: fn(&Cx) -> Result<()>) -> Self {
        Self {
            name,
            summary: "",
            body,
            needs: &[],
            gpus: Gpus::Exactly(1),
            limit: None,
            parts: 1,
            programs: None,
            program: None,
        }
    }

    /// The line that `rocgdb-tests list` shows.
    pub const fn summary(mut self, summary: &'static str) -> Self {
        self.summary = summary;
        self
    }

    /// Replaces `NAME.cpp` by the programs that the case builds. [`Cx::debug`] takes the first,
    /// and `rocgdb-tests build` compiles them all.
    pub const fn programs(mut self, programs: fn() -> Vec<Program>) -> Self {
        self.programs = Some(programs);
        self
    }

    /// Makes the whole case UNSUPPORTED on a target that lacks one of these.
    pub const fn needs(mut self, needs: &'static [Need]) -> Self {
        self.needs = needs;
        self
    }

    /// Asks for other than one GPU.
    pub const fn gpus(mut self, gpus: Gpus) -> Self {
        self.gpus = gpus;
        self
    }

    /// Replaces the time limit of the whole case. `--timeout-factor` scales it.
    pub const fn time_limit(mut self, limit: Duration) -> Self {
        self.limit = Some(limit);
        self
    }

    /// Says that the case consists of this many variants, which share no debugger and no state.
    /// On a machine with several GPUs they then run at once, and are reported in their order.
    /// What the case does outside them is done once for each.
    pub const fn independent_variants(mut self, count: usize) -> Self {
        self.parts = count;
        self
    }

    /// The name that filters and reports use.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// How many parts it can be spread into, which is 1 unless its variants are independent.
    #[doc(hidden)]
    pub const fn parts(&self) -> usize {
        self.parts
    }

    pub(crate) fn debugging(mut self, program: &'static Program) -> Self {
        self.program = Some(program);
        self
    }

    pub(crate) fn declared_programs(&self) -> Vec<Program> {
        match (self.programs, self.program) {
            (Some(programs), _) => programs(),
            (_, Some(program)) => vec![program.clone()],
            _ => vec![Program::new(format!("{}.cpp", self.name))],
        }
    }
}

/// Declares the modules of `cases/mod.rs`, and lists their cases in the constant `ALL`. A module's
/// case is its `CASE`, unless braces name others.
///
/// ```text
/// gdbcases::cases! {
///     fork_exec { GPU_TO_NON_GPU, NON_GPU_TO_GPU },
///     simple,
/// }
/// ```
#[macro_export]
macro_rules! cases {
    (@first $module:ident) => { $module::CASE };
    (@first $module:ident $case:ident) => { $module::$case };
    ($($module:ident $({ $first:ident $(, $other:ident)* })?),* $(,)?) => {
        $(mod $module;)*

        pub const ALL: &[$crate::Case] = &[$(
            $crate::cases!(@first $module $($first)?),
            $($($module::$other,)*)?
        )*];
    };
}
