//! The ways in which a call or a queue's work can fail.

use std::io;

use gfx942::Unsupported;

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The real driver would answer with this `errno`.
    Refused(i32),
    /// The GPU may not access this address.
    Fault(u64),
    /// The virtual GPU cannot go on without guessing, and stops with this message.
    Fatal(String),
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub const INVALID: Failure = Failure::Refused(libc::EINVAL);

pub fn not_modelled(what: impl std::fmt::Display) -> Failure {
    Failure::Fatal(format!("{what} is not modelled"))
}

impl From<Unsupported> for Failure {
    fn from(unsupported: Unsupported) -> Self {
        Self::Fatal(unsupported.to_string())
    }
}

/// The result of a C function that returns -1 and sets `errno` when it fails.
pub fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
