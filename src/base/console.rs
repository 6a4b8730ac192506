//! Printing for the user.

/// Prints a line. A reader that has gone away, such as `head`, is no error.
macro_rules! say {
    ($($format:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut anstream::stdout(), format_args!("{}\n", format_args!($($format)*)));
    }};
}
pub(crate) use say;
