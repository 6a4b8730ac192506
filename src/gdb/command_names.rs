//! Which of gdb's commands a line is, however it is abbreviated.

/// The commands that the driver must tell apart, each with its shortest abbreviation.
const COMMANDS: &[(&str, &str)] = &[
    ("adv", "advance"),
    ("apr", "apropos"),
    ("at", "attach"),
    ("b", "break"),
    ("cont", "continue"),
    ("ed", "edit"),
    ("exi", "exit"),
    ("fin", "finish"),
    ("foc", "focus"),
    ("h", "help"),
    ("j", "jump"),
    ("k", "kill"),
    ("l", "list"),
    ("lane", "lane"),
    ("lay", "layout"),
    ("mak", "make"),
    ("n", "next"),
    ("nexti", "nexti"),
    ("p", "print"),
    ("q", "quit"),
    ("r", "run"),
    ("s", "step"),
    ("she", "shell"),
    ("sig", "signal"),
    ("start", "start"),
    ("starti", "starti"),
    ("stepi", "stepi"),
    ("t", "thread"),
    ("taas", "taas"),
    ("tb", "tbreak"),
    ("tu", "tui"),
    ("u", "until"),
    ("w", "with"),
];

/// The command's name as it was typed, and its arguments.
pub(crate) fn split(line: &str) -> (&str, &str) {
    let line = line.trim();
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let end = line.find(|c| !is_in_a_name(c)).unwrap_or(line.len());
    (&line[..end], line[end..].trim())
}

/// The whole name of the command with which `line` starts, if it is one of [`COMMANDS`].
pub(crate) fn whole_name(line: &str) -> Option<&'static str> {
    match split(line).0 {
        "c" | "fg" => Some("continue"),
        "ni" => Some("nexti"),
        "si" => Some("stepi"),
        word => COMMANDS
            .iter()
            .find(|(shortest, whole)| word.starts_with(shortest) && whole.starts_with(word))
            .map(|(_, whole)| *whole),
    }
}
