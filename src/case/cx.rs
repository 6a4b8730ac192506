//! A running case: what it builds and starts, and how its checks are grouped.
//!
//! The body runs until it returns or an error ends it; a variant contains an error and lets the
//! case go on. Every debugger has quit and been judged by the time the body is over.

use std::cell::RefCell;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::rc::Rc;
use std::sync::Mutex;

use globset::Glob;

use super::Given;
use super::debugger::{Debugger, Launch, Pause, Takeover};
use super::snapshots::Snapshots;
use super::verdicts::Verdicts;
use crate::compile::program::{Executable, Program};
use crate::expectation::{Expected, ExpectedResult};
use crate::gdb::model::{Breakpoint, Stop, StopReason, Value};
use crate::job::JobContext;
use crate::job::{Part, VariantShare};
use crate::machine::facts::Facts;
use crate::machine::need::Need;
use crate::replay::Question;
use crate::results::check::{Cause, Check, Verdict};
use crate::results::event::CaseEvent;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::system::Exit;
use crate::sys::text::multi_line_regex;

/// A running case.
#[derive(Clone)]
pub struct Cx(pub(super) Rc<CaseState>);

pub(super) struct CaseState {
    context: Rc<JobContext>,
    /// What [`Cx::debug`] builds.
    first_program: Option<Program>,
    built: RefCell<Vec<(Program, Executable)>>,
    pub verdicts: Verdicts,
    pub snapshots: Snapshots,
    pub takeover: Takeover,
    pub pause: Pause,
    share: VariantShare,
}

impl Cx {
    /// `name` is that of the folder of its snapshots.
    pub(crate) fn new(context: Rc<JobContext>, name: &str, first_program: Option<Program>) -> Self {
        Self(Rc::new(CaseState {
            snapshots: Snapshots::new(name, &context.settings),
            takeover: Takeover::new(&context.settings),
            pause: Pause::new(&context.settings),
            verdicts: Verdicts::default(),
            built: RefCell::default(),
            share: VariantShare::default(),
            first_program,
            context,
        }))
    }

    /// Leaves the variants of the other parts to other processes.
    pub(crate) fn keep_to(&self, part: Part) {
        self.0.share.keep_to(part);
    }

    /// The outermost variants that a part came to, its own or not.
    pub(crate) fn variants_seen(&self) -> Vec<String> {
        self.0.share.variants_seen()
    }

    /// Compiles `program`, or takes it from the cache. No debugger or program may be running,
    /// since compiling must not hold a GPU.
    #[track_caller]
    pub fn build(&self, program: &Program) -> Result<Executable> {
        self.note_site();
        for (known, executable) in self.0.built.borrow().iter() {
            if known == program {
                return Ok(executable.clone());
            }
        }
        self.0.takeover.let_go();
        let executable = self.context().build(program)?;
        self.0
            .built
            .borrow_mut()
            .push((program.clone(), executable.clone()));
        Ok(executable)
    }

    /// Builds the case's first program.
    #[track_caller]
    pub fn executable(&self) -> Result<Executable> {
        match &self.0.first_program {
            Some(program) => self.build(program),
            None => Err(Error::Misuse("the case declares no program".into())),
        }
    }

    /// Builds the case's first program and opens a debugger on it.
    #[track_caller]
    pub fn debug(&self) -> Result<Debugger> {
        self.launch_own()?.debug()
    }

    /// Like [`debug`](Self::debug), after `set non-stop on`.
    #[track_caller]
    pub fn debug_non_stop(&self) -> Result<Debugger> {
        self.launch_own()?.non_stop(true).debug()
    }

    /// Builds the case's first program, and prepares to debug or run it.
    #[track_caller]
    pub fn launch_own(&self) -> Result<Launch> {
        Ok(self.launch(&self.executable()?))
    }

    /// Prepares to debug or run `executable`.
    pub fn launch(&self, executable: &Executable) -> Launch {
        Launch::new(self, Some(executable))
    }

    /// Prepares a debugger that has no program yet.
    pub fn launch_bare(&self) -> Launch {
        Launch::new(self, None)
    }

    /// Runs `body` with `prefix` before the names of its checks. An error ends `body` alone, as
    /// a failed check, and the case goes on.
    pub fn variant(&self, prefix: impl Into<String>, body: impl FnOnce() -> Result<()>) {
        let prefix = prefix.into();
        if !self.0.share.enter_variant(&prefix) {
            // What was declared for it goes with it.
            self.0.verdicts.take_expectation();
            return;
        }
        let had_debugger = self.0.takeover.has_debugger();
        self.0.verdicts.push_prefix(prefix);
        if self.0.verdicts.has_failed() && self.context().is_out_of_time() {
            self.untested("skipped", "the case is out of time");
        } else if self.context().replay_log.divergence().is_some() {
            self.untested("skipped", "the case has left its recording");
        } else if let Some(reason) = self
            .context()
            .skip_of_variant(&self.0.verdicts.full_name("*"))
        {
            self.untested("skipped", &reason);
        } else if let Err(error) = body() {
            self.report_error(error);
        }
        if !had_debugger {
            self.0.takeover.let_go();
        }
        self.0.verdicts.take_expectation();
        self.0.verdicts.pop_prefix();
        self.0.share.leave_variant();
    }

    /// Runs `body` with `prefix` before the names of its checks, and passes its result on.
    pub fn prefixed<T>(
        &self,
        prefix: impl Into<String>,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.0.verdicts.push_prefix(prefix.into());
        let result = body();
        if result.is_err() {
            self.0.verdicts.note_passing_error();
        }
        self.0.verdicts.pop_prefix();
        result
    }

    /// Runs `body` as the variants `non-stop=off` and `non-stop=on`.
    pub fn in_both_stop_modes(&self, body: impl Fn(bool) -> Result<()>) {
        self.variant("non-stop=off", || body(false));
        self.variant("non-stop=on", || {
            self.require(Need::NonStop)?;
            body(true)
        });
    }

    /// Where the case runs. From now on, a case of one GPU gets only GPUs of that kind. While a
    /// debugger is running, this may wait for its lease.
    pub fn facts(&self) -> Facts {
        self.context().gpus.settle();
        self.context().facts()
    }

    /// The lanes in a wave of the case's GPU, as in [`facts`](Self::facts).
    pub fn wave_size(&self) -> u32 {
        self.facts().wave_size
    }

    /// How many GPUs the case's latest debugger or program can see.
    pub fn gpu_count(&self) -> usize {
        self.context().gpus.settle();
        self.context().gpus.devices().len()
    }

    /// The text of a file that a debugger or a program wrote in the case's folder. The recording
    /// keeps it, so that the case can be replayed.
    #[track_caller]
    pub fn read_file(&self, name: &str) -> Result<String> {
        self.note_site();
        let read = || files::read_text(&self.folder().join(name));
        self.context()
            .replay_log
            .answer(Question::File(name.into()), read)
    }

    /// The case's own folder, in which its debuggers and programs run. It is empty in a replay, so
    /// read its files with [`read_file`](Self::read_file).
    pub fn folder(&self) -> &Path {
        &self.context().folder
    }

    pub(crate) fn context(&self) -> &Rc<JobContext> {
        &self.0.context
    }

    /// Notes the line of the case that is being carried out, for a failure to cite.
    #[track_caller]
    pub(super) fn note_site(&self) {
        self.context().log.note_site();
        self.0.verdicts.forget_passing_error();
    }

    /// Runs `body` as the whole case. Errors and panics become checks.
    pub(crate) fn execute(&self, body: impl FnOnce(&Self) -> Result<()>) {
        match catch_panic(|| body(self)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.report_error(error),
            Err(message) => self.unresolved_here("the case panicked", &message),
        }
        self.0.takeover.let_go();
        self.0.verdicts.end_of_body();
        for check in self.0.verdicts.unreported_errors.take_swallowed() {
            self.report(check);
        }
        if let Some(how) = self.context().replay_log.divergence()
            && !self.0.verdicts.has_failed()
        {
            self.unresolved_here("the case follows its recording", &how);
        }
        let leftovers = self.context().crash_files(None);
        if let Some(check) = self
            .context()
            .judge_sanitizers(&leftovers.sanitizer_reports)
        {
            self.report(check);
        }
        if let Some(glob) = self.0.pause.missed() {
            let warning = format!(
                "no check or command matched --pause-before {:?}",
                glob.as_str()
            );
            self.context().log.emit(&CaseEvent::Warning(warning));
        }
        self.context().replay_log.flush();
        self.context().log.flush();
    }
}

/// Checks. One that fails is reported, and the case goes on.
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

    /// Checks that `actual` has the items of `expected`, such as a range, in their order.
    #[track_caller]
    pub fn check_list<T: PartialEq + Debug>(
        &self,
        name: impl AsRef<str>,
        actual: impl IntoIterator<Item = T>,
        expected: impl IntoIterator<Item = T>,
    ) -> bool {
        self.check_eq(name, Vec::from_iter(actual), Vec::from_iter(expected))
    }

    /// Like [`check_list`](Self::check_list), in any order. An item that comes twice counts twice.
    #[track_caller]
    pub fn check_unordered<T: Ord + Debug>(
        &self,
        name: impl AsRef<str>,
        actual: impl IntoIterator<Item = T>,
        expected: impl IntoIterator<Item = T>,
    ) -> bool {
        let (mut actual, mut expected) = (Vec::from_iter(actual), Vec::from_iter(expected));
        actual.sort();
        expected.sort();
        self.check_eq(name, actual, expected)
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

    /// Checks that there are `rows`, and that `holds` is true of each. A failure shows the first of
    /// which it is not.
    #[track_caller]
    pub fn check_each<A: Debug>(
        &self,
        name: impl AsRef<str>,
        rows: &[A],
        holds: impl Fn(&A) -> bool,
    ) -> bool {
        let wrong = rows.iter().find(|row| !holds(row));
        self.judge(name.as_ref(), !rows.is_empty() && wrong.is_none(), || {
            let actual = wrong.map_or("no rows".into(), |row| format!("{row:?}"));
            (name.as_ref().into(), actual)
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

    /// Checks that `text` holds no match for `pattern`, which is read as in
    /// [`check_match`](Self::check_match).
    #[track_caller]
    pub fn check_no_match(&self, name: impl AsRef<str>, text: &str, pattern: &str) -> bool {
        let regex = multi_line_regex(pattern);
        let holds = regex.as_ref().is_ok_and(|regex| !regex.is_match(text));
        self.judge(name.as_ref(), holds, || match &regex {
            Ok(_) => (format!("no match for /{pattern}/"), text.into()),
            Err(error) => ("a valid pattern".into(), error.to_string()),
        })
    }

    /// Checks that `stop` is in this function. A failure shows the whole report.
    #[track_caller]
    pub fn check_stop(&self, name: impl AsRef<str>, stop: &Stop, function: &str) -> bool {
        let holds = stop.function() == function;
        self.judge_stop(name.as_ref(), stop, holds, format!("a stop in {function}"))
    }

    /// Checks that `stop` is a hit of this breakpoint in this function.
    #[track_caller]
    pub fn check_hit(
        &self,
        name: impl AsRef<str>,
        stop: &Stop,
        breakpoint: impl Into<u32>,
        function: &str,
    ) -> bool {
        let number = breakpoint.into();
        let holds = stop.reason == StopReason::Breakpoint(number) && stop.function() == function;
        self.judge_stop(
            name.as_ref(),
            stop,
            holds,
            format!("a hit of breakpoint {number} in {function}"),
        )
    }

    /// Checks that `stop` reports this signal, such as `SIGINT`.
    #[track_caller]
    pub fn check_signal(&self, name: impl AsRef<str>, stop: &Stop, signal: &str) -> bool {
        let holds = stop.signal() == Some(signal);
        self.judge_stop(name.as_ref(), stop, holds, format!("a stop with {signal}"))
    }

    /// Checks that `stop` reports that a program exited with this code.
    #[track_caller]
    pub fn check_exit(&self, name: impl AsRef<str>, stop: &Stop, code: i32) -> bool {
        let holds = stop.reason == StopReason::Exited(Exit::Code(code));
        self.judge_stop(
            name.as_ref(),
            stop,
            holds,
            format!("an exit with code {code}"),
        )
    }

    /// Checks that `stop` reports the normal exit of this inferior.
    #[track_caller]
    pub fn check_exit_of(&self, name: impl AsRef<str>, stop: &Stop, inferior: u32) -> bool {
        let holds =
            stop.reason == StopReason::Exited(Exit::Code(0)) && stop.inferior == Some(inferior);
        self.judge_stop(
            name.as_ref(),
            stop,
            holds,
            format!("the normal exit of inferior {inferior}"),
        )
    }

    /// Checks that `stop` reports this change of a watched integer. The check is named
    /// `OLD becomes NEW`.
    #[track_caller]
    pub fn check_change(&self, stop: &Stop, watchpoint: Breakpoint, old: i128, new: i128) -> bool {
        let change = StopReason::Watchpoint {
            number: watchpoint.number,
            old: Some(Value(old.to_string())),
            new: Some(Value(new.to_string())),
        };
        let name = format!("{old} becomes {new}");
        let expected = format!("a report of watchpoint {watchpoint} that {name}");
        self.judge_stop(&name, stop, stop.reason == change, expected)
    }

    /// Checks that these lanes, and no others, hit the breakpoint of `stop`. It is UNSUPPORTED
    /// under a debugger that has no lanes.
    #[track_caller]
    pub fn check_lanes(
        &self,
        name: impl AsRef<str>,
        stop: &Stop,
        lanes: impl IntoIterator<Item = u32>,
    ) {
        let lanes: Vec<u32> = lanes.into_iter().collect();
        self.given(Need::Lanes).check_eq(name, &stop.lanes, &lanes);
    }

    /// Checks that the report of `stop` gives its wave this name. It is UNSUPPORTED under a debugger
    /// that does not name waves.
    #[track_caller]
    pub fn check_wave_name(&self, name: impl AsRef<str>, stop: &Stop, expected: &str) {
        if self.supports(Need::WaveNames, &name) {
            let holds = stop.thread_name.as_deref() == Some(expected);
            self.judge_stop(
                name.as_ref(),
                stop,
                holds,
                format!("a stop of the wave {expected:?}"),
            );
        }
    }

    /// Checks that a breakpoint in device code waits for the first launch. It is UNSUPPORTED on a
    /// target that places it sooner.
    #[track_caller]
    pub fn check_pending(&self, name: impl AsRef<str>, breakpoint: Breakpoint) {
        self.given(Need::LateCodeLoading)
            .check(name, breakpoint.pending);
    }

    /// Expects the next check to fail on architectures that match one of the globs, through a
    /// fault outside the debugger. It is then XFAIL, or XPASS (which fails the run) once it passes.
    /// An entry in `expectations.toml` does the same with no rebuild, and under any condition.
    pub fn xfail(&self, architectures: &[&str], reason: &str) -> &Self {
        self.expect(architectures, ExpectedResult::XFail, reason)
    }

    /// Like [`xfail`](Self::xfail), for a known bug of the debugger: KFAIL or KPASS.
    pub fn kfail(&self, architectures: &[&str], bug: &str) -> &Self {
        self.expect(architectures, ExpectedResult::KFail, bug)
    }

    /// After [`xfail`](Self::xfail) or [`kfail`](Self::kfail): a crash, a timeout or another error
    /// before that check is the known failure too. Otherwise it fails the case as usual.
    pub fn covering_errors(&self) -> &Self {
        let verdicts = &self.0.verdicts;
        let expected = verdicts.take_expectation();
        verdicts.expect(expected.map(|expected| Expected {
            covers: vec![Cause::Crash, Cause::Timeout, Cause::Error],
            ..expected
        }));
        self
    }

    /// Records a check that was left out.
    pub fn untested(&self, name: &str, reason: &str) {
        self.report(Check::new(name, Verdict::Untested, Some(reason.into())));
    }

    /// Records a check whose outcome could not be told. It fails the run.
    #[track_caller]
    pub fn unresolved(&self, name: &str, reason: &str) {
        self.note_site();
        self.report(Check {
            failure: Some(self.context().log.failure(name, reason)),
            ..Check::new(name, Verdict::Unresolved, Some(reason.into()))
        });
    }

    fn expect(&self, architectures: &[&str], outcome: ExpectedResult, reason: &str) -> &Self {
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

    #[track_caller]
    fn judge_stop(&self, name: &str, stop: &Stop, holds: bool, expected: String) -> bool {
        self.judge(name, holds, || (expected, stop.text.clone()))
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
            self.report(Check::passed(name));
        } else {
            let (expected, actual) = explain();
            self.report(Check::failed(
                name,
                self.context().log.failure(&expected, &actual),
            ));
        }
        holds
    }
}

/// Needs.
impl Cx {
    /// Ends the variant or the case as UNSUPPORTED, through `?`, if the target lacks `need`.
    pub fn require(&self, need: Need) -> Result<()> {
        match self.context().unmet(need) {
            Some(reason) => Err(Error::Unsupported(reason)),
            None => Ok(()),
        }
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

    /// Whether the target meets `need`, for an `if` around several checks. If it does not, `name`
    /// stands for them as UNSUPPORTED.
    pub fn supports(&self, need: Need, name: impl AsRef<str>) -> bool {
        let Some(reason) = self.context().unmet(need) else {
            return true;
        };
        self.report(Check::new(
            name.as_ref(),
            Verdict::Unsupported,
            Some(reason),
        ));
        false
    }

    /// Makes the check that follows UNSUPPORTED on a target that lacks `need`. The check's
    /// arguments are worked out on every target; [`Debugger::given`] also holds a command back.
    pub fn given(&self, need: Need) -> Given<'_> {
        Given { cx: self, need }
    }

    /// Whether the target meets `need`. It reports nothing, so use it only to choose what to
    /// expect.
    pub fn has(&self, need: Need) -> bool {
        self.context().unmet(need).is_none()
    }
}

/// Reporting.
impl Cx {
    /// Reports the case's next result, under the current prefixes. What `xfail` or `kfail` has
    /// declared belongs to it.
    pub(super) fn report(&self, mut check: Check) {
        self.pause_before(
            &check.name,
            "\nThe case has sent its commands already. To pause sooner, name one of those.",
        );
        let verdicts = &self.0.verdicts;
        check.name = verdicts.full_name(&check.name);
        let check = self.context().report(check, verdicts.take_expectation());
        verdicts.count(&check);
        if check.verdict.is_unexpected() {
            self.0.takeover.hand_over(&check);
        }
    }

    /// Reports that the case cannot go on, through no line of its own.
    pub(super) fn unresolved_here(&self, name: &str, what: &str) {
        let failure = self.context().log.failure("that the case can go on", what);
        self.report(Check::unresolved(name, failure));
    }

    /// Waits for the user if `--pause-before` names this check or command.
    pub(super) fn pause_before(&self, name: &str, note: &str) {
        self.0.pause.at(&self.0.verdicts.full_name(""), name, note);
    }

    /// The result that stands for `error`, at the case's current line and command.
    pub(super) fn check_for(&self, error: Error) -> Check {
        Check::of_error(error, self.context().log.failure("", ""))
    }

    /// Reports the error that ended a case or a variant, under the prefixes where it arose.
    fn report_error(&self, error: Error) {
        let check = self.check_for(error);
        let verdicts = &self.0.verdicts;
        verdicts.unreported_errors.note_passed_up(&check);
        verdicts.under_prefixes_of_error(|| self.report(check));
    }
}

/// The result of `body`, or the message of its panic, which is not printed.
fn catch_panic<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    static MESSAGE: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut message) = MESSAGE.lock() {
            *message = panic.to_string();
        }
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    drop(panic::take_hook());
    result.map_err(|_| MESSAGE.lock().map(|text| text.clone()).unwrap_or_default())
}
