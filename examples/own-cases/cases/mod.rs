gdbcases::cases! {
    odd_lanes,
}
