//! Every case, a module each.

mod barrier_deadlock;
mod breakpoint_after_exit;
mod common;
mod convenience_variables;
mod deep_stack;
mod detach_while_breakpoints_inserted;
mod device_attach;
mod device_barrier;
mod device_interrupt;
mod devicecode_breakpoint;
mod finish;
mod fork_exec;
mod hip_builtin_variables;
mod info_dispatches;
mod interrupt_twice;
mod lane_execution;
mod lane_info;
mod line_breakpoint_in_kernel;
mod mi_attach;
mod mi_lanes;
mod multi_inferior_gpu;
mod names;
mod nonstop_mode;
mod program_execution;
mod scheduler_locking;
mod shared_memory;
mod simple;
mod simple_check;
mod simple_outside_debugger;
mod static_global;
mod step_abort;
mod svm_byte_granularity;
mod unaligned_memory_access;
mod until_tests;
mod update_thread_list;
mod watchpoint_basic;

pub const ALL: &[gdbcases::Case] = &[
    barrier_deadlock::CASE,
    breakpoint_after_exit::CASE,
    convenience_variables::CASE,
    deep_stack::CASE,
    detach_while_breakpoints_inserted::CASE,
    device_attach::CASE,
    device_barrier::CASE,
    device_interrupt::CASE,
    devicecode_breakpoint::CASE,
    finish::CASE,
    fork_exec::GPU_TO_NON_GPU,
    fork_exec::NON_GPU_TO_GPU,
    hip_builtin_variables::CASE,
    info_dispatches::CASE,
    interrupt_twice::CASE,
    lane_execution::CASE,
    lane_info::CASE,
    line_breakpoint_in_kernel::CASE,
    mi_attach::CASE,
    mi_lanes::CASE,
    multi_inferior_gpu::CASE,
    names::CASE,
    nonstop_mode::CASE,
    program_execution::CASE,
    scheduler_locking::CASE,
    shared_memory::CASE,
    simple::CASE,
    simple_check::CASE,
    simple_outside_debugger::CASE,
    static_global::CASE,
    step_abort::CASE,
    svm_byte_granularity::CASE,
    unaligned_memory_access::CASE,
    until_tests::CASE,
    update_thread_list::CASE,
    watchpoint_basic::CASE,
];
