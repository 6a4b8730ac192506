//! The run that `--baseline` names, by which old failures are told from new ones.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::stored_run::StoredRun;
use crate::causes::{Incident, Symptom, incidents};
use crate::results::check::{Cause, Check, Verdict, title};
use crate::results::format::{Attempt, CaseResult, Status};
use crate::results::masking::without_places;
use crate::results::test_id::TestId;
use crate::sys::command_error::{CommandError, CommandResult, refuse};

pub(crate) struct EarlierRun {
    /// Its path, as the user gave it.
    pub name: String,
    run: StoredRun,
    places: HashMap<TestId, usize>,
}

impl EarlierRun {
    /// `path` is an output folder or a `gdb.sum`.
    pub fn read(path: &Path) -> CommandResult<Self> {
        let run = StoredRun::read(path);
        let run = run.map_err(|error| CommandError::Refused(format!("--baseline: {error}")))?;
        Ok(Self::new(path.display().to_string(), run))
    }

    pub(super) fn new(name: String, run: StoredRun) -> Self {
        let places = run.cases.iter().zip(0..);
        let places = places
            .map(|(case, place)| (case.id.clone(), place))
            .collect();
        Self { name, run, places }
    }

    pub(super) fn run(&self) -> &StoredRun {
        &self.run
    }

    /// A failure on one target excuses none on another.
    pub fn check_target(&self, target: &str) -> CommandResult {
        match &self.run.target {
            Some(earlier) if earlier != target => refuse(format!(
                "--baseline: {} ran on {earlier}, and this run is on {target}",
                self.name
            )),
            _ => Ok(()),
        }
    }

    /// A `gdb.sum` may know a test by its file alone.
    pub fn result_of(&self, test: &TestId) -> Option<&CaseResult> {
        let by_file = || self.places.get(&TestId::new(test.script()));
        let place = self.places.get(test).or_else(by_file)?;
        Some(&self.run.cases[*place])
    }

    /// Marks as old each failure of `case` that this run had too, in the same check and the same way.
    pub fn mark(&self, case: &mut CaseResult) {
        let has_failed = |it: &&CaseResult| matches!(it.status, Status::Failed | Status::Ignored);
        let earlier = self.result_of(&case.id).filter(has_failed);
        let earlier = earlier.map_or_else(EarlierFailures::default, EarlierFailures::of);
        for attempt in &mut case.attempts {
            for incident in incidents(&case.id, attempt) {
                let is_old = match self.run.has_evidence {
                    true => earlier.has_symptom(attempt, &incident),
                    false => earlier.has_lines(attempt, &incident),
                };
                attempt.checks[incident.check].is_old = is_old;
                for index in incident.consequences {
                    let check = &mut attempt.checks[index];
                    // Whether a crash leaves a core file, say, depends on the machine.
                    let is_no_news = check.cause == Some(Cause::Crash)
                        || earlier.titles.contains(&lasting_title(check));
                    check.is_old = is_old && is_no_news;
                }
            }
        }
    }
}

/// How one test failed.
#[derive(Default)]
struct EarlierFailures {
    titles: HashSet<(Verdict, String)>,
    symptoms: HashMap<(Verdict, String), Vec<Symptom>>,
    errors: HashSet<String>,
}

fn lasting_title(check: &Check) -> (Verdict, String) {
    (check.verdict, without_places(title(check).trim_end()))
}

/// DejaGnu's `ERROR:` lines, each with how many checks came before it.
fn errors_of(attempt: &Attempt) -> impl Iterator<Item = (usize, String)> {
    let errors = attempt
        .notes
        .iter()
        .filter(|it| it.line.starts_with("ERROR: "));
    errors.map(|note| (note.after, without_places(note.line.trim_end())))
}

impl EarlierFailures {
    fn of(case: &CaseResult) -> Self {
        let mut failures = Self::default();
        for attempt in &case.attempts {
            failures
                .titles
                .extend(attempt.failures().map(lasting_title));
            failures
                .errors
                .extend(errors_of(attempt).map(|(_, error)| error));
            for incident in incidents(&case.id, attempt) {
                let title = lasting_title(&attempt.checks[incident.check]);
                failures
                    .symptoms
                    .entry(title)
                    .or_default()
                    .push(incident.symptom);
            }
        }
        failures
    }

    fn has_symptom(&self, attempt: &Attempt, incident: &Incident) -> bool {
        let symptoms = self
            .symptoms
            .get(&lasting_title(&attempt.checks[incident.check]));
        symptoms.is_some_and(|all| all.iter().any(|it| incident.symptom.is_like(it)))
    }

    /// Whether the incident gives `gdb.sum` no line that the earlier one lacks.
    fn has_lines(&self, attempt: &Attempt, incident: &Incident) -> bool {
        let mut errors = errors_of(attempt).filter(|(after, _)| *after == incident.check);
        self.titles
            .contains(&lasting_title(&attempt.checks[incident.check]))
            && errors.all(|(_, error)| self.errors.contains(&error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::causes::tests::{crash, failed, snapshot, test};
    use crate::dejagnu::summary::GdbSum;
    use crate::results::format::Note;

    const FILE: &str = "gdb.x/a.exp@gnu";

    fn is_old(earlier: &EarlierRun, mut now: CaseResult) -> bool {
        earlier.mark(&mut now);
        !now.fails_the_run()
    }

    fn last_night(case: CaseResult) -> EarlierRun {
        let run = StoredRun {
            cases: vec![case],
            target: Some("rocm".into()),
            has_evidence: true,
        };
        EarlierRun::new("last-night".into(), run)
    }

    #[test]
    fn only_the_same_failure_of_the_same_test_is_old() {
        let wrong = |reply| failed("print x", "", reply);
        let earlier = last_night(test(FILE, [wrong("$1 = 3")]));
        assert!(is_old(&earlier, test(FILE, [wrong("$7 = 3")])));
        assert!(!is_old(&earlier, test(FILE, [wrong("$1 = 4")])));
        assert!(!is_old(
            &earlier,
            test(FILE, [crash("print x", 1 << 40, &["f"])])
        ));
        assert!(!is_old(
            &earlier,
            test(FILE, [wrong("$1 = 3"), failed("next", "", "")])
        ));
        assert!(!is_old(
            &earlier,
            test("gdb.x/a.exp@llvm", [wrong("$1 = 3")])
        ));
        assert!(earlier.check_target("sim").is_err());
    }

    #[test]
    fn an_old_change_of_wording_hides_no_new_wrong_value() {
        let reworded = |new| test("a", [snapshot("x = {1, 2}", new)]);
        let earlier = last_night(reworded("x = [1, 2]"));
        assert!(is_old(&earlier, reworded("x = [1, 2]")));
        assert!(!is_old(&earlier, reworded("x = [2, 1]")));
        assert!(!is_old(&earlier, reworded("x = [1, 2] 7")));

        let unread = |reply| failed("print x", "an integer", reply).caused_by(Cause::Error);
        let earlier = last_night(test("a", [unread("$1 = [0] = 1")]));
        assert!(is_old(&earlier, test("a", [unread("$2 = [0] = 1")])));
        assert!(!is_old(&earlier, test("a", [unread("$1 = [0] = 9")])));
    }

    #[test]
    fn a_crash_stays_old_in_a_rebuilt_debugger_unless_it_moves() {
        let earlier = last_night(test("a", [crash("run", 1 << 40, &["f", "???"])]));
        let now = |frames| test("a", [crash("run", (1 << 40) + 0x120, frames)]);
        assert!(is_old(&earlier, now(&["f", "???"])));
        assert!(!is_old(&earlier, now(&["g", "???"])));
    }

    #[test]
    fn an_old_timeout_hides_no_new_failure_after_it() {
        let timeout = failed("run", "", "").caused_by(Cause::Timeout);
        let earlier = last_night(test(FILE, [timeout.clone(), Check::passed("next")]));
        assert!(!is_old(
            &earlier,
            test(FILE, [timeout, failed("next", "", "")])
        ));
    }

    #[test]
    fn a_flake_that_now_fails_for_good_is_new() {
        let failing = test("a", [failed("next", "1", "2")]);
        let status = Status::Flaky;
        let earlier = last_night(CaseResult {
            status,
            ..failing.clone()
        });
        assert!(!is_old(&earlier, failing));
    }

    #[test]
    fn a_summary_excuses_the_lines_that_it_has() {
        let text = "Running /s/gdb.x/a.exp ...\nFAIL: gdb.x/a.exp: run\nERROR: no proc in /a/b\n";
        let run = StoredRun::of_summary(&GdbSum::parse(text));
        let earlier = EarlierRun::new("gdb.sum".into(), run);
        let wrong = failed("run", "", "anything");
        assert!(is_old(&earlier, test(FILE, [wrong.clone()])));
        let remark = Some("timeout".into());
        assert!(!is_old(&earlier, test(FILE, [Check { remark, ..wrong }])));

        let with_error = |line: &str| {
            let check = Check::new("DejaGnu reports no error", Verdict::Unresolved, None);
            let mut test = test(FILE, [check]);
            let line = line.into();
            test.attempts[0].notes.push(Note { after: 0, line });
            test
        };
        assert!(is_old(&earlier, with_error("ERROR: no proc in /c/d")));
        assert!(!is_old(&earlier, with_error("ERROR: bad list")));
    }
}
