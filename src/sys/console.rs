//! Printing for the user.

use std::io::Write;

use super::error::{IoContext, Result};
use super::text::re;

/// Prints a line. A reader that has gone away, such as `head`, is no error.
macro_rules! say {
    ($($format:tt)*) => {
        $crate::sys::console::print_line(&format!($($format)*))
    };
}
pub(crate) use say;

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that cannot be written.
macro_rules! complain {
    ($($format:tt)*) => {
        $crate::sys::console::print_complaint(&format!($($format)*))
    };
}
pub(crate) use complain;

pub(crate) fn print_line(line: &str) {
    write_line(anstream::stdout().lock(), line, is_in_github_actions());
}

pub(crate) fn print_complaint(line: &str) {
    write_line(anstream::stderr().lock(), line, is_in_github_actions());
}

fn write_line(mut stream: impl Write, line: &str, is_read_by_github: bool) {
    let _ = match is_read_by_github {
        true => writeln!(stream, "{}", without_workflow_commands(line)),
        false => writeln!(stream, "{line}"),
    };
}

pub(crate) fn is_in_github_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// GitHub's runner obeys a line that starts with `::`, or holds `##[`, whoever printed it.
fn without_workflow_commands(text: &str) -> String {
    let text = re!(r"(?m)^((?:\s|\x1b\[\d*m)*)::").replace_all(text, "$1: :");
    text.replace("##[", "## [")
}

/// Prints `text` at once and as it is, for a dialogue that cannot go on unseen.
pub(crate) fn print_now(text: &str) -> Result<()> {
    let mut out = std::io::stdout();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .cannot("write standard output")
}

#[cfg(test)]
mod tests {
    use super::write_line;

    #[test]
    fn github_finds_no_command_in_a_line_of_ours() {
        let mut written = Vec::new();
        write_line(
            &mut written,
            "it said\n  ::add-mask::a ##[error] b::c",
            true,
        );
        assert_eq!(written, b"it said\n  : :add-mask::a ## [error] b::c\n");
    }
}
