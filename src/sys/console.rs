//! Printing for the user.

use std::io::Write;

use super::error::{IoContext, Result};

/// Prints a line. A reader that has gone away, such as `head`, is no error.
macro_rules! say {
    ($($format:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut anstream::stdout(), format_args!("{}\n", format_args!($($format)*)));
    }};
}
pub(crate) use say;

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that cannot be written.
macro_rules! complain {
    ($($format:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut anstream::stderr(), format_args!("{}\n", format_args!($($format)*)));
    }};
}
pub(crate) use complain;

/// Prints `text` at once and as it is, for a dialogue that cannot go on unseen.
pub(crate) fn print_now(text: &str) -> Result<()> {
    let mut out = std::io::stdout();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .cannot("write standard output")
}
