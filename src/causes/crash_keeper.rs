//! Makes a crash's evidence useful, and keeps it small: names its frames, and keeps one core file
//! for each cause.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use super::backtrace::{self, UNNAMED, WITHIN_PAGE};
use super::incident::incidents;
use crate::machine::target::Target;
use crate::results::format::Attempt;
use crate::results::test_id::TestId;
use crate::sys::text::re;
use crate::sys::{files, system, timed_command};

const LIMIT_FOR_NAMES: Duration = Duration::from_secs(20);
/// A file's time lags the clock by up to a tick of the kernel's.
const FILE_TIME_SLACK: Duration = Duration::from_millis(50);

pub(crate) struct CrashKeeper<'a> {
    target: &'a Target,
    out: &'a Path,
    /// The functions of the debugger, by how far they are from a backtrace's first frame.
    names: HashMap<u64, Option<String>>,
    /// The keys of the symptoms that have a core file.
    kept: HashSet<String>,
    began: SystemTime,
}

impl<'a> CrashKeeper<'a> {
    /// Call it as the run begins.
    pub fn new(target: &'a Target, out: &'a Path) -> Self {
        Self {
            target,
            out,
            names: HashMap::new(),
            kept: HashSet::new(),
            began: SystemTime::now(),
        }
    }

    /// Call it as soon as an attempt has ended, so that core files never pile up.
    pub fn examine(&mut self, test: &TestId, attempt: &mut Attempt) {
        if !attempt.checks.iter().any(|check| check.is_a_crash()) {
            return;
        }
        for check in &mut attempt.checks {
            if let Some(failure) = &mut check.failure {
                failure.actual = self.with_names(&failure.actual);
            }
        }
        let mut crashes = incidents(test, attempt);
        crashes.retain(|incident| incident.symptom.kind.is_a_crash());
        let began = self.began + Duration::from_secs_f64(attempt.start);
        let folder = self.out.join(&attempt.folder);
        let cores = debugger_cores(&folder, &self.target.debugger.program, began);
        // A later core replaces an earlier one of the same name, so they are paired from the end.
        for core in cores.into_iter().rev() {
            match crashes
                .pop()
                .filter(|crash| self.kept.insert(crash.symptom.key.clone()))
            {
                Some(crash) => {
                    let failure = attempt.checks[crash.check].failure.get_or_insert_default();
                    failure.core = core.strip_prefix(self.out).ok().map(Into::into);
                }
                // A core that cannot be deleted costs only room.
                None => drop(std::fs::remove_file(core)),
            }
        }
    }

    /// GDB names its own frames only if it was built with debug information, which releases lack.
    fn with_names(&mut self, evidence: &str) -> String {
        let frames = backtrace::frames(evidence);
        // A replay has no debugger to ask.
        let first = frames.first().filter(|_| self.target.replay.is_none());
        let Some(first) = first.map(|frame| frame.address) else {
            return evidence.into();
        };
        let unnamed = frames
            .iter()
            .filter(|it| it.is_own && it.function.is_none());
        let unnamed: Vec<u64> = unnamed.map(|frame| frame.address).collect();
        let distance = |address: u64| address.wrapping_sub(first);
        if unnamed
            .iter()
            .any(|&it| !self.names.contains_key(&distance(it)))
        {
            let question = &mut self.question(first, &unnamed);
            let answer = timed_command::answer(question, LIMIT_FOR_NAMES).unwrap_or_default();
            let mut found = functions_in(&answer);
            for &address in &unnamed {
                let name = found.remove(&address);
                self.names.entry(distance(address)).or_insert(name);
            }
        }
        let mut evidence = evidence.to_owned();
        for address in unnamed {
            if let Some(Some(name)) = self.names.get(&distance(address)) {
                let line = format!("{address:#x} {UNNAMED}");
                evidence = evidence.replace(&line, &format!("{address:#x} {name}"));
            }
        }
        evidence
    }

    /// Has the debugger look `addresses` up in its own executable, which works behind any wrapper
    /// and needs no core file. Where the executable was loaded follows from `first`: that frame is
    /// in `gdb_internal_backtrace`, which is shorter than a page.
    fn question(&self, first: u64, addresses: &[u64]) -> Command {
        let mut command = self.target.debugger.command(&self.target.environment);
        command.args(["-nx", "-batch", "-iex", "set debuginfod enabled off"]);
        command.args(["-ex", "file /proc/self/exe"]);
        let loaded_at = format!("(({first:#x} - (long) &gdb_internal_backtrace) & ~{WITHIN_PAGE})");
        for address in addresses {
            command.args(["-ex", &format!(r"echo \n{address:#x}=")]);
            command.args(["-ex", &format!("info symbol {address:#x} - {loaded_at}")]);
        }
        // The exit status is that of the last command.
        command.args(["-ex", r"echo \n"]);
        command
    }
}

/// The core files of `debugger` in an attempt's working folders, the oldest first. One from before
/// the attempt `began` is the user's.
pub(crate) fn debugger_cores(folder: &Path, debugger: &Path, began: SystemTime) -> Vec<PathBuf> {
    let mut paths = files::list(folder);
    let is_part = |path: &&PathBuf| re!(r"/part-\d+$").is_match(&path.to_string_lossy());
    let parts = paths.iter().filter(is_part);
    paths.extend(parts.flat_map(|part| files::list(part)).collect::<Vec<_>>());
    let dated = paths.into_iter().filter_map(|path| {
        let file = path.symlink_metadata().ok().filter(|file| file.is_file())?;
        let written = file.modified().ok()?;
        let is_ours = written + FILE_TIME_SLACK >= began
            && system::dumped_process(&path)?.is_debugger(debugger);
        is_ours.then_some((written, path))
    });
    let mut dated: Vec<_> = dated.collect();
    dated.sort();
    dated.into_iter().map(|(_, path)| path).collect()
}

/// The functions in the answer to [`CrashKeeper::question`], by their addresses. There are none
/// unless GDB's own handler is among them, which shows that the load address was right.
fn functions_in(answer: &str) -> HashMap<u64, String> {
    let line =
        re!(r"(?m)^0x(\w+)=((?:\(anonymous namespace\)|[^(\n])+?)(?:\(.*| \+ \d+)? in section ");
    let functions = line.captures_iter(answer).filter_map(|found| {
        let address = u64::from_str_radix(&found[1], 16).ok()?;
        Some((address, found[2].to_owned()))
    });
    let mut functions: HashMap<u64, String> = functions.collect();
    let is_handler =
        |name: &String| ["handle_fatal_signal", "internal_vproblem"].contains(&&**name);
    if !functions.values().any(is_handler) {
        functions.clear();
    }
    functions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_count_only_if_the_handler_is_among_them() {
        let frames = "0x20=(anonymous namespace)::read(int) [clone .cold] + 7 in section .text\n\
            0x30=No symbol matches 0x30.\n0x40=main + 9 in section .text\n";
        assert!(functions_in(frames).is_empty());
        let handler = "0x10=handle_fatal_signal(int) + 212 in section .text\n";
        let expected = [
            (0x10, "handle_fatal_signal".into()),
            (0x20, "(anonymous namespace)::read".into()),
            (0x40, "main".into()),
        ];
        assert_eq!(functions_in(&format!("{handler}{frames}")), expected.into());
    }
}
