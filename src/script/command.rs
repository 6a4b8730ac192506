//! What a typed command is, however it is abbreviated.

pub(crate) use crate::gdb::command_names::split;
use crate::gdb::command_names::whole_name;
use crate::sys::text::re;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommandKind {
    Break,
    BreakOnce,
    Run,
    Continue,
    Step,
    /// It may name a line to run to.
    RunToLine,
    Print,
    Thread,
    Lane,
    Kill,
    /// It helps the user, and says nothing about the program.
    Aside,
    /// It would take the terminal over.
    FullScreen,
    Quit,
    Other,
}

impl CommandKind {
    pub fn of(command: &str) -> Self {
        if command.starts_with('!') {
            return Self::Aside;
        }
        match whole_name(command).unwrap_or_default() {
            "break" => Self::Break,
            "tbreak" => Self::BreakOnce,
            "run" | "start" | "starti" => Self::Run,
            "continue" | "signal" => Self::Continue,
            "finish" | "next" | "nexti" | "step" | "stepi" => Self::Step,
            "advance" | "jump" | "until" => Self::RunToLine,
            "print" => Self::Print,
            "thread" => Self::Thread,
            "lane" => Self::Lane,
            "kill" => Self::Kill,
            "apropos" | "help" | "list" | "make" | "shell" => Self::Aside,
            "edit" | "focus" | "layout" | "tui" => Self::FullScreen,
            "exit" | "quit" => Self::Quit,
            _ => Self::Other,
        }
    }

    pub fn resumes(self) -> bool {
        matches!(
            self,
            Self::Run | Self::Continue | Self::Step | Self::RunToLine
        )
    }

    /// Whether an empty line does it again.
    pub fn repeats(self) -> bool {
        self.resumes() && self != Self::Run
    }
}

/// Why `command` must not reach the debugger.
pub(crate) fn refusal(command: &str) -> Option<&'static str> {
    let kind = CommandKind::of(command);
    if command.contains(char::is_control) {
        Some("its prompt has no history and no arrow keys")
    } else if command.ends_with('\\') {
        Some("type the command on one line")
    } else if kind == CommandKind::FullScreen {
        Some("the debugger has no screen here")
    } else if command.ends_with('&') && (kind.resumes() || kind == CommandKind::Thread) {
        Some("add a background command to the test afterwards")
    } else {
        None
    }
}

/// Whether the debugger refused the command, which then has no place in a test.
pub(crate) fn is_a_slip(reply: &str) -> bool {
    crate::gdb::parse::unless_refused(reply.into()).is_err()
}

/// Whether the reply shows waves other than the selected one, which may be anywhere.
pub(crate) fn shows_other_waves(command: &str) -> bool {
    re!(r"^(?:i(?:nfo?)? +(?:th|disp)|t[hread]* +(?:a|f)|taas|tfaas)").is_match(command)
}

/// Whether the reply shows machine code or registers.
pub(crate) fn shows_the_machine(command: &str) -> bool {
    re!(r"^(?:i(?:nfo?)? +(?:r|all-r|f(?:rame)?$)|disas|x */\d*i)").is_match(command)
}

pub(crate) fn lists_lanes(command: &str) -> bool {
    re!(r"^(?:i(?:nfo?)? +lanes?|lane +a)").is_match(command)
}

pub(crate) fn deletes_all(command: &str) -> bool {
    re!(r"^d(?:el|ele|elet|elete)?(?: +br\w*)?$").is_match(command)
}

/// Whether the command prints nothing when it succeeds.
pub(crate) fn is_quiet(command: &str) -> bool {
    re!(r"^(?:set|unset|enable|disable|delete|undisplay) ").is_match(command)
}

/// Whether the command opens a block of lines that ends with `end`.
pub(crate) fn opens_a_block(command: &str) -> bool {
    runs_its_block(command)
        || re!(r"^(?:define|document|comm(?:a|an|and|ands)?)\b").is_match(command)
}

/// Whether the command carries its block out at once, and does not only keep it.
pub(crate) fn runs_its_block(command: &str) -> bool {
    re!(r"^(?:(?:while|if)\b|(?:py|python)$)").is_match(command)
}

/// Whether the lines of the command's block are gdb's commands, and not Python or prose.
pub(crate) fn has_commands_in_its_block(command: &str) -> bool {
    !re!(r"^(?:document|py)").is_match(command)
}

/// Whether `reply` to a `print` is a complaint. A call that returns nothing has no reply.
pub(crate) fn lacks_a_value(reply: &str) -> bool {
    !reply.trim().is_empty() && !re!(r"\$\d+ = ").is_match(reply)
}

/// Whether these arguments of `print` have no format and no option.
pub(crate) fn is_expression(arguments: &str) -> bool {
    !arguments.is_empty() && !arguments.starts_with(['/', '-'])
}

pub(crate) fn is_a_function(location: &str) -> bool {
    re!(r"^[A-Za-z_]\w*(?:::\w+)*(?:<.*>)?$").is_match(location)
}

/// The two parts of the arguments of `break`. A marker in braces may hold the word `if`.
pub(crate) fn location_and_condition(arguments: &str) -> (&str, Option<&str>) {
    match re!(r"^(\{.*?\}|[^{].*?|)(?:^| +)if\b *(.*)$").captures(arguments) {
        Some(parts) => {
            let (_, [location, condition]) = parts.extract();
            (location, Some(condition))
        }
        None => (arguments, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abbreviations_are_gdbs() {
        let kinds = [
            ("p/x mask", CommandKind::Print),
            ("printf \"%d\", i", CommandKind::Other),
            ("fini", CommandKind::Step),
            ("next 2", CommandKind::Step),
            ("set var i = 1", CommandKind::Other),
            ("start", CommandKind::Run),
            ("bt", CommandKind::Other),
            ("tbr 5", CommandKind::BreakOnce),
            ("co", CommandKind::Other),
            ("up", CommandKind::Other),
            ("!ls", CommandKind::Aside),
            ("quit 0", CommandKind::Quit),
        ];
        for (command, kind) in kinds {
            assert_eq!(CommandKind::of(command), kind, "{command}");
        }
        assert!(refusal("c&").is_some() && refusal("whatis int &").is_none());
    }
}
