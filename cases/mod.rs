//! Every case, a module each.

pub const ALL: &[gdbcases::Case] = &[];
