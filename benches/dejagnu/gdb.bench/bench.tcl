# What the peer's tests share. Each makes the same checks as the case of its name; steps that are
# no checks there record no pass here either.

set ::GDBFLAGS $::env(BENCH_GDBFLAGS)
if {$::env(BENCH_TUNED)} {
    # The testsuite makes Python check its allocations, which our driver does not.
    unset -nocomplain ::env(PYTHONMALLOC)
}

# Compiles the case's programs with sim's compiler, and returns them. DejaGnu has no cache, so a
# define makes each build a new one. The runtime is built once.
proc build {case} {
    set fresh "-DBUILT_AT=[clock microseconds]"
    set report [exec $::env(ROCGDB_TESTS) build -j1 --suite $::env(CHECKOUT) --filter $case.exp \
		    --compile-flags=$fresh]
    return [lmap {- path} [regexp -all -inline -line {^built .*: (.*)$} $report] {set path}]
}

proc open_program {path} {
    clean_restart
    gdb_load $path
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
