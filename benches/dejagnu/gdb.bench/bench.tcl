# What the peer's tests share. Each makes the same checks as the case of its name; steps that are
# no checks there record no pass here either. They run on sim and on cuda.

set ::is_on_sim [expr {$::env(GDBCASES_TARGET) eq "sim"}]
set ::GDBFLAGS $::env(BENCH_GDBFLAGS)
if {$::env(BENCH_TUNED)} {
    # The testsuite makes Python check its allocations, which our driver does not.
    unset -nocomplain ::env(PYTHONMALLOC)
}

# Compiles the case's programs with the target's compiler, and returns them. DejaGnu has no cache,
# so a define makes each build a new one. sim's runtime is built once.
proc build {case} {
    set fresh "-DBUILT_AT=[clock microseconds]_[pid]"
    # Naming the architecture saves asking the GPU for it.
    set architecture [expr {$::is_on_sim ? "" : "--offload-arch=$::env(BENCH_ARCHITECTURE)"}]
    set report [exec $::env(ROCGDB_TESTS) build -j1 --suite $::env(CHECKOUT) --filter $case.exp \
		    --compile-flags=$fresh {*}$architecture]
    return [lmap {- path} [regexp -all -inline -line {^(?:built|cached) .*: (.*)$} $report] {set path}]
}

# The program gets a terminal of its own, as under our driver. On gdb's, what it prints while gdb
# does too can land inside one of gdb's lines or after the prompt, where no pattern expects it.
proc open_program {path} {
    clean_restart
    gdb_load $path
    if {[info exists ::program_terminal]} {
	close -i $::program_terminal
    }
    spawn -pty
    set ::program_terminal $spawn_id
    step "set inferior-tty $spawn_out(slave,name)"
}

proc program_prints {text name} {
    expect {
	-i $::program_terminal
	-ex $text {
	    pass $name
	}
	default {
	    fail $name
	}
    }
}

# One lock for all jobs, as with_rocm_gpu_lock takes, which Debian 12's testsuite is too old to have.
# Where BENCH_LOCK names no file, each job has a GPU of its own.
proc with_gpu_lock {body} {
    if {![info exists ::env(BENCH_LOCK)]} {
	return [uplevel 1 $body]
    }
    while {[catch {close [open $::env(BENCH_LOCK) {WRONLY CREAT EXCL}]}]} {
	after 10
    }
    try {
	uplevel 1 $body
    } finally {
	file delete $::env(BENCH_LOCK)
    }
}

proc line_of {source marker} {
    return [gdb_get_line_number "// $marker" $::env(CHECKOUT)/programs/$source]
}

# Sends a command whose reply must match, and returns the pattern's group.
proc step {command {pattern ""}} {
    set group ""
    gdb_test_multiple $command [lindex [split $command \n] 0] {
	-re -wrap "$pattern.*" {
	    catch {set group $expect_out(1,string)}
	}
    }
    return $group
}

# gdb_assert would substitute the condition twice.
proc check {condition name} {
    gdb_assert [uplevel 1 [list expr $condition]] $name
}

proc run_to {location {resume continue}} {
    step "tbreak $location" "Temporary breakpoint"
    step $resume "Temporary breakpoint $::decimal"
}

# The dispatch of each wave that is alive.
proc dispatches_of_waves {} {
    if {$::is_on_sim} {
	set table [step "info threads" "(Target Id.*)"]
	return [lmap {- dispatch} [regexp -all -inline {AMDGPU Wave \d+:\d+:(\d+)} $table] {set dispatch}]
    }
    set kernels [step "info cuda kernels" "(Kernel Parent.*|No CUDA kernels)"]
    set dispatches {}
    foreach {- kernel} [regexp -all -inline -line {^[* ] +(\d+) +- .* Active } $kernels] {
	step "set cuda coalescing off"
	set items [step "info cuda threads kernel $kernel" "(BlockIdx.*)"]
	# A warp is counted by its lane 0.
	set warps [regexp -all {\) 0x[0-9a-f]+ +\d+ +\d+ +\d+ +0 } $items]
	lappend dispatches {*}[lrepeat $warps $kernel]
    }
    return $dispatches
}

proc exits_normally {{command continue}} {
    gdb_test $command {exited normally\]} "the program exits normally"
}

proc own_cpu {} {
    set file [open /proc/[pid]/schedstat]
    set nanoseconds [lindex [read $file] 0]
    close $file
    return [expr {$nanoseconds / 1e9}]
}

proc timed {body} {
    clean_restart
    set cpu [own_cpu]
    set start [clock microseconds]
    uplevel 1 $body
    set notes [open $::env(BENCH_NOTES) a]
    puts $notes "seconds [expr {([clock microseconds] - $start) / 1e6}]\ncpu [expr {[own_cpu] - $cpu}]"
    close $notes
}
