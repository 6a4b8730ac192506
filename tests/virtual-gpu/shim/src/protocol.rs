//! What the shim and the server agree on.
//!
//! A driver call is one connection. The shim sends the request's number and the address of its
//! argument, as two `u64`. The server works on the caller's memory, and answers with an `i32`: the
//! result, or a negative `errno`.

use std::ffi::CStr;

/// How the tool and its devices name themselves.
pub const NAME: &CStr = c"gdbcases virtual GPU";
pub const SOCKET: &str = "/dev/virtual-gpu/socket";
/// The exit status that says that the virtual GPU has failed, and not what ran on it.
pub const FAILURE_STATUS: u8 = 86;

/// Compares a signal's value as an `hsa_signal_condition_t` says, if the condition is known.
pub fn meets(value: i64, condition: u32, wanted: i64) -> Option<bool> {
    let results = [
        value == wanted,
        value != wanted,
        value < wanted,
        value >= wanted,
    ];
    results.get(condition as usize).copied()
}
