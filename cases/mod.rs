//! Every case, a module each.

mod addr_bp_gpu_no_deb_info;
mod alu_exceptions;
mod barrier_deadlock;
mod bit_extract;
mod branch_fault;
mod break_kernel_no_debug_info;
mod breakpoint_after_exit;
mod code_object_load_while_breakpoint_hit;
mod common;
mod convenience_variables;
mod coop_group_grid_sync;
mod debugtrap;
mod deep_stack;
mod deref_scoped_pointer;
mod detach_while_breakpoints_inserted;
mod device_attach;
mod device_barrier;
mod device_interrupt;
mod devicecode_breakpoint;
mod disassemble;
mod displaced_stepping;
mod exec_bit_extract;
mod finish;
mod fork_exec;
mod gcore;
mod generic_address;
mod hip_builtin_variables;
mod hip_graph_launch;
mod illegal_insn_sigill;
mod info_dispatches;
mod info_sharedlibrary;
mod instruction_stepping_commands;
mod interrupt_twice;
mod kernel_exit;
mod lane_execution;
mod lane_info;
mod lane_walk;
mod lds_exception;
mod line_breakpoint_in_kernel;
mod maint_print_registers;
mod mi_attach;
mod mi_lanes;
mod multi_gpu;
mod multi_gpu_concurrent;
mod multi_gpu_memcpy;
mod multi_gpu_peer;
mod multi_inferior_fork;
mod multi_inferior_gpu;
mod multi_inferior_with_inactive_inferior;
mod names;
mod nonstop_displaced;
mod nonstop_mode;
mod precise_memory;
mod precise_memory_inferiors;
mod program_execution;
mod register_watchpoint;
mod scheduler_locking;
mod shared_memory;
mod show_info;
mod simple;
mod simple_check;
mod simple_outside_debugger;
mod snapshot_objfile_on_load;
mod spinning;
mod static_global;
mod step_abort;
mod svm_byte_granularity;
mod unaligned_memory_access;
mod until_tests;
mod update_thread_list;
mod watch_gpu_global_from_host;
mod watchpoint_at_end_of_shader;
mod watchpoint_basic;

pub const ALL: &[gdbcases::Case] = &[
    addr_bp_gpu_no_deb_info::CASE,
    alu_exceptions::CASE,
    alu_exceptions::RESUME,
    barrier_deadlock::CASE,
    bit_extract::CASE,
    branch_fault::CASE,
    break_kernel_no_debug_info::CASE,
    breakpoint_after_exit::CASE,
    code_object_load_while_breakpoint_hit::CASE,
    convenience_variables::CASE,
    coop_group_grid_sync::CASE,
    debugtrap::CASE,
    deep_stack::CASE,
    deref_scoped_pointer::CASE,
    detach_while_breakpoints_inserted::CASE,
    device_attach::CASE,
    device_barrier::CASE,
    device_interrupt::CASE,
    devicecode_breakpoint::CASE,
    disassemble::CASE,
    displaced_stepping::CASE,
    exec_bit_extract::CASE,
    finish::CASE,
    fork_exec::GPU_TO_NON_GPU,
    fork_exec::NON_GPU_TO_GPU,
    gcore::CASE,
    generic_address::CASE,
    hip_builtin_variables::CASE,
    hip_graph_launch::CASE,
    illegal_insn_sigill::CASE,
    info_dispatches::CASE,
    info_sharedlibrary::CASE,
    instruction_stepping_commands::CASE,
    interrupt_twice::CASE,
    kernel_exit::CONTINUE,
    kernel_exit::STEP,
    lane_execution::CASE,
    lane_info::CASE,
    lds_exception::CASE,
    line_breakpoint_in_kernel::CASE,
    maint_print_registers::CASE,
    mi_attach::CASE,
    mi_lanes::CASE,
    multi_gpu_concurrent::CASE,
    multi_gpu_memcpy::CASE,
    multi_gpu_peer::CASE,
    multi_inferior_fork::CASE,
    multi_inferior_gpu::CASE,
    multi_inferior_gpu::STRESS,
    multi_inferior_with_inactive_inferior::CASE,
    names::CASE,
    nonstop_displaced::CASE,
    nonstop_mode::CASE,
    precise_memory::EXACT_FAULT,
    precise_memory::FAULT_WARNING,
    precise_memory::WATCH_WARNING,
    precise_memory_inferiors::EXEC,
    precise_memory_inferiors::FORK,
    precise_memory_inferiors::MULTI_INFERIORS,
    program_execution::CASE,
    register_watchpoint::CASE,
    scheduler_locking::CASE,
    shared_memory::CASE,
    show_info::CASE,
    simple::CASE,
    simple_check::CASE,
    simple_outside_debugger::CASE,
    snapshot_objfile_on_load::CASE,
    static_global::CASE,
    step_abort::CASE,
    svm_byte_granularity::CASE,
    unaligned_memory_access::CASE,
    until_tests::CASE,
    update_thread_list::CASE,
    watch_gpu_global_from_host::CASE,
    watchpoint_at_end_of_shader::CASE,
    watchpoint_basic::CASE,
];
