//! The causes of a run, as the summary and the annotations of a job of GitHub Actions.

use std::fs::OpenOptions;
use std::io::Write;

use maud::html;

use super::words::{headline, test_names, totals};
use crate::causes::{FailureGroup, Standing, excerpt};
use crate::results::check::title;
use crate::results::format::RunResults;
use crate::sys::console::{is_in_github_actions, print_now, say};
use crate::sys::text::{abridge, one_line, printable};

/// GitHub shows ten errors and ten warnings of a step.
const MOST_ANNOTATIONS: usize = 10;
/// GitHub drops a step's summary of more than 1 MiB. This leaves room for other programs.
const LONGEST_SUMMARY: usize = 512 << 10;
const LONGEST_EXAMPLE: usize = 4 << 10;

/// Does nothing outside GitHub Actions. The console has the same, so a failure here fails no run.
pub(super) fn report(results: &RunResults, groups: &[FailureGroup]) {
    if !is_in_github_actions() {
        return;
    }
    let _ = print_now(&annotations(results, groups));
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        let file = OpenOptions::new().append(true).create(true).open(path);
        let summary = job_summary(results, groups);
        if let Err(error) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            say!("warning: cannot write GITHUB_STEP_SUMMARY: {error}");
        }
    }
}

fn example(group: &FailureGroup) -> String {
    let member = group.example();
    let check = member.checks[0];
    format!(
        "{}: {}: {}\n{}rerun: {}",
        check.verdict,
        one_line(member.case.id.as_str()),
        title(check),
        abridge(&excerpt(check), LONGEST_EXAMPLE),
        one_line(&member.case.rerun)
    )
}

fn annotations(results: &RunResults, groups: &[FailureGroup]) -> String {
    let annotation = |level: &str, title: &str, message: &str| {
        let escape = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
        let title = escape(title).replace(':', "%3A").replace(',', "%2C");
        format!("::{level} title={title}::{}\n", escape(message))
    };
    let stop = results.stopped.iter();
    let stop = stop.map(|why| annotation("error", "The run stopped", why));
    let causes = groups.iter().map(|group| {
        let is_new = group.standing() == Standing::New;
        let message = format!("{}\n{}", test_names(group), example(group));
        let level = if is_new { "error" } else { "warning" };
        annotation(level, &headline(results, group), &message)
    });
    stop.chain(causes).take(MOST_ANNOTATIONS).collect()
}

/// Each line is a block of HTML, in which GitHub reads no Markdown.
fn job_summary(results: &RunResults, groups: &[FailureGroup]) -> String {
    let line = |block: maud::Markup| block.0.replace('\n', "&#10;") + "\n\n";
    let mut summary = format!(
        "\n{}",
        line(html! {
            h3 { "rocgdb-tests: " (totals(results)) }
            p { (printable(&results.target.to_string())) }
            @if let Some(why) = &results.stopped { pre { "The run stopped: " (printable(why)) } }
        })
    );
    for (shown, group) in groups.iter().enumerate() {
        if summary.len() > LONGEST_SUMMARY {
            summary += &line(html! { p { "The console lists " (groups.len() - shown) " more." } });
            break;
        }
        summary += &line(html! { details open[group.standing() == Standing::New] {
            summary { code { (headline(results, group)) } }
            p { code { (test_names(group)) } }
            pre { (example(group)) }
        } });
    }
    summary
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::causes::group;
    use crate::causes::tests::{build_error, test};
    use crate::report::tests::nightly;

    #[test]
    fn each_cause_is_annotated_and_summarised_once() {
        let results = nightly();
        let groups = group(&results.cases);
        insta::assert_snapshot!(annotations(&results, &groups) + &job_summary(&results, &groups));
    }

    #[test]
    fn outside_text_stays_text() {
        let mut results = nightly();
        let output = "error: a,b::c 100%0A </pre><img src=x>\n\n# [x](y)\r\n::add-mask::z";
        results.cases = vec![test("a", [build_error(output)])];
        let groups = group(&results.cases);

        let annotations = annotations(&results, &groups);
        assert_eq!(annotations.lines().count(), 1);
        assert!(annotations.starts_with("::error title=build error%3A a%2Cb%3A%3Ac 100%250A <"));
        let summary = job_summary(&results, &groups);
        let is_a_block = |line: &str| line.starts_with("<h3>") || line.starts_with("<details");
        assert!(
            summary
                .lines()
                .all(|line| line.is_empty() || is_a_block(line))
        );
        assert!(!summary.contains("<img") && !summary.contains('\r'));
    }
}
