//! The sentences that the console, the page and GitHub's summary share.

use crate::causes::{FailureGroup, GroupMember, Standing};
use crate::results::format::{RunResults, Status};
use crate::sys::text::{count, one_line};

/// Of one cause. `results.json` has them all.
const MOST_TESTS_NAMED: usize = 40;

/// `the debugger crashed with SIGSEGV in f (22 tests, 3 new)`.
pub(super) fn headline(results: &RunResults, group: &FailureGroup) -> String {
    let tests = count(group.members.len(), "test");
    let standing = group.standing();
    let members = group.members.iter();
    let news = match members
        .filter(|member| member.standing() == standing)
        .count()
    {
        _ if standing == Standing::New && results.baseline.is_none() => String::new(),
        all if all == group.members.len() => format!(", {standing}"),
        some => format!(", {some} {standing}"),
    };
    format!("{} ({tests}{news})", one_line(&group.summary))
}

/// The tests of a cause, the most pressing first. One that is less so than the first says why.
pub(super) fn test_names(group: &FailureGroup) -> String {
    let mut members: Vec<&GroupMember> = group.members.iter().collect();
    members.sort_by_key(|member| member.standing());
    let names = members.iter().take(MOST_TESTS_NAMED).map(|member| {
        match member.standing() == members[0].standing() {
            true => member.case.id.to_string(),
            false => format!("{} ({})", member.case.id, member.standing()),
        }
    });
    let mut names: Vec<String> = names.collect();
    if members.len() > names.len() {
        names.push(format!("and {} more", members.len() - names.len()));
    }
    one_line(&names.join(", "))
}

/// `59 cases on sim in 12.0 s: 25 passed, 34 failed (25 new, 9 old)`.
pub(super) fn totals(results: &RunResults) -> String {
    let statuses = [
        (Status::Passed, "passed"),
        (Status::Flaky, "flaky"),
        (Status::Failed, "failed"),
        (Status::Ignored, "failed but ignored"),
        (Status::Unsupported, "unsupported"),
        (Status::NotRun, "not run"),
    ];
    let mut counts = Vec::new();
    for (status, word) in statuses {
        let all = results.with_status(status).count();
        let old = results
            .with_status(status)
            .filter(|it| it.fails_as_before())
            .count();
        match (all, status, &results.baseline) {
            (0, ..) => {}
            (_, Status::Failed, Some(_)) => {
                counts.push(format!("{all} {word} ({} new, {old} old)", all - old));
            }
            _ => counts.push(format!("{all} {word}")),
        }
    }
    let mut target = one_line(&results.target.name);
    if results.target.replay_of.is_some() {
        target += ", replayed,";
    }
    let cases = count(results.cases.len(), "case");
    let seconds = results.seconds;
    format!(
        "{cases} on {target} in {seconds:.1} s: {}",
        counts.join(", ")
    )
}
