//! The work that is the same on every target: talking to a debugger, building, leasing GPUs and
//! keeping snapshots.

pub(crate) mod clock;
pub(crate) mod compile;
pub(crate) mod dejagnu;
pub(crate) mod lease;
pub(crate) mod log;
pub(crate) mod session;
pub(crate) mod snapshot;
pub(crate) mod tape;
pub(crate) mod transport;
