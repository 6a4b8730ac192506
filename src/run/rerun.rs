//! The command that runs one job again, made from the flags that the run was given.

use super::config::{FlagRole, GivenFlag, RunConfig};
use crate::results::test_id::TestId;
use crate::sys::text::{invoked_as, quote};

/// One run would hardly show a failure that it took these to find.
const FOR_A_FLAKE: [&str; 2] = ["--repeat", "--until-failure"];

/// A filter takes every test whose name holds it, and with a testsuite also a case's original.
pub(super) fn command(
    config: &RunConfig,
    target: &str,
    has_testsuite: bool,
    id: &TestId,
) -> String {
    let is_rival = |other: &&str| *other != id.as_str() && other.contains(id.as_str());
    let choice = match id.toolchain() {
        None if has_testsuite => format!("--tests {id} --use port"),
        None if config.catalog.names().iter().any(is_rival) => format!("--tests {id}"),
        None => format!("--filter {id}"),
        Some(toolchain) => format!(
            "--tests {} --use original --toolchain {}",
            quote(id.script()),
            toolchain.name()
        ),
    };
    let flags = spell(config, |flag| {
        matches!(
            flag.role,
            FlagRole::Verdict | FlagRole::Machine | FlagRole::Local
        ) || FOR_A_FLAKE.contains(&&*flag.name)
    });
    let line = format!("{} {choice} --target {target} {flags}", quote(invoked_as()));
    line.trim_end().into()
}

/// The flags that can change a result, and that mean the same on every machine.
pub(super) fn portable_flags(config: &RunConfig) -> String {
    spell(config, |flag| {
        matches!(
            flag.role,
            FlagRole::Verdict | FlagRole::Machine | FlagRole::Attempts
        ) && !flag.is_local
    })
}

fn spell(config: &RunConfig, is_wanted: impl Fn(&GivenFlag) -> bool) -> String {
    let mut words = Vec::new();
    for flag in config.flags.iter().filter(|flag| is_wanted(flag)) {
        if flag.values.is_empty() {
            words.push(flag.name.clone());
        }
        let values = flag.values.iter();
        words.extend(values.map(|value| format!("{} {}", flag.name, quote(value))));
    }
    words.join(" ")
}
