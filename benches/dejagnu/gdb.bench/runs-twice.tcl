# A HIP test that runs its program twice, as one with two variants does. Alone, it is given the
# program and the limit for a reply, and takes one lock as with_rocm_gpu_lock does.

standard_testfile wait.cpp
set is_alone [expr {![info exists HIP_COMPILER_FOR_TARGET]}]
if {$is_alone} {
    set binfile $::env(BENCH_PROGRAM)
    set GDBFLAGS "$::env(BENCH_GDBFLAGS) -ix $::env(BENCH_HOOK)"
    set timeout $::env(BENCH_LIMIT)
} else {
    set CXX_FOR_TARGET $HIP_COMPILER_FOR_TARGET
    build_executable "failed to prepare" $testfile $srcfile {debug c++}
}

foreach_with_prefix round {1 2} {
    clean_restart
    gdb_load $binfile
    while {$is_alone && [catch {close [open $::env(BENCH_LOCK) {WRONLY CREAT EXCL}]}]} {
	after 10
    }
    gdb_test "run 0" "exited normally.*" "the program exits normally"
    if {$is_alone} {
	file delete $::env(BENCH_LOCK)
    }
}
