mod odd_lanes;

#[rustfmt::skip] // `record` adds to this list, a case a line.
pub const ALL: &[gdbcases::Case] = &[
    odd_lanes::CASE,
];
