# A HIP test whose time is spent waiting for its GPU. Under our scheduler it builds its program as
# any file of gdb.rocm does. Alone, it is given the program, and takes one lock for all GPUs as
# with_rocm_gpu_lock does, which Debian 12's testsuite is too old to have.

standard_testfile wait.cpp
if {[info exists HIP_COMPILER_FOR_TARGET]} {
    set CXX_FOR_TARGET $HIP_COMPILER_FOR_TARGET
    build_executable "failed to prepare" $testfile $srcfile {debug c++}
} else {
    set binfile $::env(BENCH_PROGRAM)
    set GDBFLAGS $::env(BENCH_GDBFLAGS)
}

clean_restart
gdb_load $binfile
if {[info exists ::env(BENCH_LOCK)]} {
    while {[catch {close [open $::env(BENCH_LOCK) {WRONLY CREAT EXCL}]}]} {
	after 10
    }
}
gdb_test "run 4000" "exited normally.*" "the program exits normally"
if {[info exists ::env(BENCH_LOCK)]} {
    file delete $::env(BENCH_LOCK)
}
