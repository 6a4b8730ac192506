//! Shows where the dialogue of a failed attempt first parts from that of one which passed.

use std::path::Path;

use crate::gdb::session::Dialect;
use crate::results::event::{CaseEvent, Speaker};
use crate::results::event_log::events_of;
use crate::results::format::Attempt;

/// Passes differ among themselves too, so a failure is compared with several.
pub(super) const PASSES_COMPARED: usize = 8;
const MOST_BYTES_COMPARED: usize = 8 << 20;
const LINES_SHOWN: usize = 4;
const PROMPT: &str = "(gdb) ";

/// Adds that place to the first failure of each attempt that has one. `out` is the output folder.
pub(super) fn explain(attempts: Vec<&mut Attempt>, dialect: &dyn Dialect, out: &Path) {
    let (failures, mut passes): (Vec<_>, Vec<_>) =
        attempts.into_iter().partition(|it| it.has_failed());
    passes.retain(|attempt| attempt.has_tested());
    if failures.is_empty() || passes.is_empty() {
        return;
    }
    let dialogue = |attempt: &Attempt| dialect.normalize(&dialogue_of(attempt, out));
    let passes: Vec<(String, String)> = passes
        .iter()
        .rev()
        .take(PASSES_COMPARED)
        .map(|attempt| (attempt.folder.display().to_string(), dialogue(attempt)))
        .collect();
    for attempt in failures {
        let failed = dialogue(attempt);
        let likeness = |(_, passed): &&(String, String)| lines_in_common(passed, &failed);
        let Some((passed_in, passed)) = passes.iter().max_by_key(likeness) else {
            return;
        };
        let mut text = format!(
            "It failed in {}, and passed in {passed_in}.",
            attempt.folder.display()
        );
        text += &match parting(passed, &failed) {
            Some(lines) => format!("\nTheir dialogues first part here:\n{lines}"),
            None => "\nNo difference was found in their dialogues.\n".into(),
        };
        let mut checks = attempt.checks.iter_mut();
        if let Some(first) = checks.find(|check| check.verdict.is_unexpected()) {
            let advice = &mut first.failure.get_or_insert_default().advice;
            *advice = Some(text + advice.as_deref().unwrap_or_default());
        }
    }
}

/// What the test and the debugger said. The program's output is left out, since it comes between
/// them at no fixed place, and so is what `runtest` says before the first prompt.
fn dialogue_of(attempt: &Attempt, out: &Path) -> String {
    let mut dialogue = String::new();
    for event in events_of(attempt, out) {
        if let CaseEvent::Dialogue {
            speaker: Speaker::Case | Speaker::Debugger,
            text,
        } = event
            && dialogue.len() < MOST_BYTES_COMPARED
        {
            dialogue += &text;
        }
    }
    let folder = out.join(&attempt.folder);
    let start = dialogue.find(PROMPT).unwrap_or(0);
    dialogue[start..].replace(&*folder.to_string_lossy(), "<folder>")
}

fn lines_in_common(one: &str, other: &str) -> usize {
    let pairs = one.lines().zip(other.lines());
    pairs.take_while(|(one, other)| one == other).count()
}

/// The last command that both sent, and how each went on, marked as in a diff.
fn parting(passed: &str, failed: &str) -> Option<String> {
    let common = lines_in_common(passed, failed);
    let [passed, failed] = [passed, failed].map(|text| text.lines().collect::<Vec<_>>());
    if passed.len().max(failed.len()) == common {
        return None;
    }
    let command = passed[..common]
        .iter()
        .rfind(|line| line.starts_with(PROMPT));
    let mut text = command.map_or(String::new(), |line| format!(" {line}\n"));
    for (sign, lines) in [('-', &passed), ('+', &failed)] {
        let shown = lines[common..].iter().take(LINES_SHOWN).enumerate();
        for (_, line) in shown.take_while(|(index, line)| *index == 0 || !line.starts_with(PROMPT))
        {
            text += &format!("{sign}{line}\n");
        }
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::parting;

    #[test]
    fn a_parting_shows_its_command_and_no_later_one() {
        let dialogue = |value| format!("(gdb) next\n7\n(gdb) bt\n#0 k\n{value}(gdb) quit\n");
        let (one, other) = (dialogue("#1 main\n"), dialogue("#1 ??\n#2 ??\n"));
        let shown = " (gdb) bt\n-#1 main\n+#1 ??\n+#2 ??\n";
        assert_eq!(parting(&one, &other).unwrap(), shown);
        assert_eq!(parting(&one, &one), None);
        let cut_short = parting(&one, "(gdb) next\n");
        assert_eq!(cut_short.unwrap(), " (gdb) next\n-7\n");
    }
}
