//! What a command or a reply means for the way in which the program runs.

use crate::gdb::command_names::whole_name;
use crate::sys::text::{contains, re};

const TAKE_AN_AMPERSAND: &[&str] = &[
    "advance", "attach", "continue", "finish", "jump", "next", "nexti", "run", "signal", "start",
    "starti", "step", "stepi", "until",
];

/// Whether `command` leaves the program running behind the prompt. `whatis int &` does not.
pub(super) fn runs_in_background(command: &str) -> bool {
    let Some(command) = command.trim_end().strip_suffix('&') else {
        return false;
    };
    let resumes = |word| whole_name(word).is_some_and(|name| TAKE_AN_AMPERSAND.contains(&name));
    match whole_name(command) {
        Some("thread" | "taas" | "with") => command.split_whitespace().any(resumes),
        _ => resumes(command),
    }
}

/// Whether `command` is sure to leave the GPUs alone while there is no process. A command that is
/// not listed may be anything.
pub(super) fn starts_no_process(command: &str) -> bool {
    const HARMLESS: &[&str] = &[
        "-break-insert",
        "-gdb-exit",
        "-gdb-set",
        "-gdb-show",
        "b",
        "break",
        "clear",
        "complete",
        "condition",
        "delete",
        "disable",
        "echo",
        "enable",
        "file",
        "handle",
        "help",
        "info",
        "list",
        "print",
        "ptype",
        "quit",
        "set",
        "show",
        "tbreak",
        "whatis",
    ];
    let without_token = command.trim_start_matches(|c: char| c.is_ascii_digit());
    let verb = without_token.split_whitespace().next().unwrap_or_default();
    // `$_shell` runs anything.
    HARMLESS.contains(&verb) && !command.contains("shell")
}

pub(super) fn may_change_stop_mode(command: &str) -> bool {
    let command = command.trim_start();
    command.starts_with("source ")
        || (command.starts_with("set") && re!(r"^set +non").is_match(command))
}

pub(super) fn lets_a_process_go(reply: &str) -> bool {
    contains(reply, "[Detaching ") || contains(reply, ") detached]")
}

pub(super) fn adds_an_inferior(reply: &str) -> bool {
    contains(reply, "[New inferior ")
}

#[cfg(test)]
mod tests {
    use super::runs_in_background;

    #[test]
    fn only_commands_that_resume_go_to_the_background() {
        for command in ["c&", "cont -a &", "run a b & ", "thread apply 3 next &"] {
            assert!(runs_in_background(command), "{command}");
        }
        for command in [
            "whatis int &",
            "ptype c &",
            "shell sleep 1 &",
            "continue",
            "&",
        ] {
            assert!(!runs_in_background(command), "{command}");
        }
    }
}
