//! Every case, a module each.

mod lane_info;
mod shared_memory;

#[rustfmt::skip]
pub const ALL: &[gdbcases::Case] = &[
    lane_info::CASE,
    shared_memory::CASE,
];
