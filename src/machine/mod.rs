//! Where a job runs: the target as plain data, its GPUs and their leases, and what may be needed of it.

pub(crate) mod facts;
pub(crate) mod lease;
pub(crate) mod need;
pub(crate) mod target;
