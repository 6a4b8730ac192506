//! What a typed command is, however it is abbreviated.

pub(super) use crate::gdb::command_names::split;
use crate::gdb::command_names::whole_name;
use crate::sys::text::re;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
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
    /// It helps the user, and says nothing about the program.
    Aside,
    /// It would take the terminal over.
    FullScreen,
    Quit,
    Other,
}

impl Kind {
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
pub(super) fn refusal(command: &str) -> Option<&'static str> {
    let kind = Kind::of(command);
    if command.contains(char::is_control) {
        Some("its prompt has no history and no arrow keys")
    } else if command.ends_with('\\') {
        Some("type the command on one line")
    } else if kind == Kind::FullScreen {
        Some("the debugger has no screen here")
    } else if command.ends_with('&') && (kind.resumes() || kind == Kind::Thread) {
        Some("add a background command to the case afterwards")
    } else {
        None
    }
}

/// Whether the debugger did not understand the command, which then has no place in a case.
pub(super) fn is_a_slip(reply: &str) -> bool {
    re!(r"\A(?:Undefined |Ambiguous |No symbol |A syntax error|Argument required|The program is not being run)")
        .is_match(reply)
}

/// Whether the reply shows waves other than the selected one, which may be anywhere.
pub(super) fn shows_other_waves(command: &str) -> bool {
    re!(r"^(?:i(?:nfo?)? +(?:th|disp)|t[hread]* +(?:a|f)|taas|tfaas)").is_match(command)
}

/// Whether the reply shows machine code or registers.
pub(super) fn shows_the_machine(command: &str) -> bool {
    re!(r"^(?:i(?:nfo?)? +(?:r|all-r|f(?:rame)?$)|disas|x */\d*i)").is_match(command)
}

pub(super) fn lists_lanes(command: &str) -> bool {
    re!(r"^(?:i(?:nfo?)? +lanes?|lane +a)").is_match(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abbreviations_are_gdbs() {
        let kinds = [
            ("p/x mask", Kind::Print),
            ("printf \"%d\", i", Kind::Other),
            ("fini", Kind::Step),
            ("next 2", Kind::Step),
            ("set var i = 1", Kind::Other),
            ("start", Kind::Run),
            ("bt", Kind::Other),
            ("tbr 5", Kind::BreakOnce),
            ("co", Kind::Other),
            ("up", Kind::Other),
            ("!ls", Kind::Aside),
            ("quit 0", Kind::Quit),
        ];
        for (command, kind) in kinds {
            assert_eq!(Kind::of(command), kind, "{command}");
        }
        assert!(refusal("c&").is_some() && refusal("whatis int &").is_none());
    }
}
