# Loaded by each job's site.exp. It changes no test and no result: it watches the library, and
# tells the job's worker what the summary leaves out. requests.rs lists what it can say.

namespace eval ::gdbcases {
    # site.exp sets requests and answers, and device_variable for a file that uses a GPU.
    variable holds_lease 0
    variable devices ""
    # Every value that we have given the device variable. Any other is the test's own choice.
    variable own_values {}
    variable compile_depth 0
    variable probe_depth 0
    # What the last run of the compiler said, until that has been passed on.
    variable messages ""
    # What was last sent to gdb, until a result is recorded.
    variable last_command ""
    variable is_closing_debugger 0
    # What the library runs before and after a file, such as rm, needs no GPU.
    variable is_in_file 0
}

# runtest sets subdir just before it runs a file, when it has loaded GDB's library.
trace add variable ::subdir write ::gdbcases::install

proc ::gdbcases::install {args} {
    trace remove variable ::subdir write ::gdbcases::install

    # The run has one summary, so each file need not start gdb again for its version.
    proc ::gdb_version {} {}

    watch_results
    watch_builds
    watch_debuggers_end
    share_locks
    if {[info exists ::gdbcases::device_variable]} {
        install_lease
    }
}

proc ::gdbcases::ask {args} {
    variable requests
    variable answers
    set channel [open $requests WRONLY]
    fconfigure $channel -encoding utf-8
    puts $channel [string map {\n \x1e} [join $args \x1f]]
    close $channel
    set channel [open $answers RDONLY]
    gets $channel answer
    close $channel
    return $answer
}

# Results

proc ::gdbcases::watch_results {} {
    trace add execution ::send_gdb enter ::gdbcases::before_command
    trace add execution ::record_test enter ::gdbcases::before_result
}

proc ::gdbcases::before_command {call operation} {
    variable last_command [string trim [lindex $call 1]]
}

proc ::gdbcases::before_result {call operation} {
    variable last_command
    switch -- [lindex $call 1] {
        FAIL - UNRESOLVED {
            ask failing $last_command [awaited_pattern]
        }
        UNTESTED - UNSUPPORTED {
            # The builders that try several libraries record this before they return.
            tell_of_failed_build
        }
    }
    set last_command ""
}

# The pattern of the gdb_test that is running, if one is.
proc ::gdbcases::awaited_pattern {} {
    for {set level [info level]} {$level > 0} {incr level -1} {
        if {[lindex [info level $level] 0] eq "gdb_test"} {
            upvar #$level pattern pattern
            return [expr {[info exists pattern] ? "$pattern" : ""}]
        }
    }
}

# Builds. The summary does not show a quiet build that fails, nor which builds were only probes.

proc ::gdbcases::watch_builds {} {
    # The last two try one library after another, so only their last try counts.
    foreach builder {gdb_compile target_compile gdb_compile_pthreads gdb_compile_shlib_pthreads} {
        trace add execution ::$builder enter ::gdbcases::before_compile
        trace add execution ::$builder leave ::gdbcases::after_compile
    }
    foreach prober {gdb_do_cache gdb_simple_compile get_compiler_info} {
        trace add execution ::$prober enter {::gdbcases::count_probes 1}
        trace add execution ::$prober leave {::gdbcases::count_probes -1}
    }
}

proc ::gdbcases::count_probes {change args} {
    variable probe_depth
    incr probe_depth $change
}

proc ::gdbcases::before_compile {args} {
    variable compile_depth
    variable holds_lease
    if {$holds_lease && $compile_depth == 0} {
        set holds_lease [expr {[ask release] ne "released"}]
    }
    incr compile_depth
}

proc ::gdbcases::after_compile {call code result operation} {
    variable compile_depth
    variable probe_depth
    variable messages
    incr compile_depth -1
    lassign $call builder source output type options
    # The result of preprocessing is the text itself.
    if {$type ne "preprocess" && ![string match *_pthreads $builder]} {
        set messages [string trim $result]
    }
    if {$compile_depth > 0} {
        return
    }
    if {$probe_depth > 0 && $messages ne "" && [regexp {\mhip\M} $options]} {
        ask failed-hip-probe $messages
    }
    tell_of_failed_build
}

proc ::gdbcases::tell_of_failed_build {} {
    variable probe_depth
    variable messages
    if {$messages ne "" && $probe_depth == 0} {
        ask failed-build $messages
    }
    set messages ""
}

# The debugger's end. The library closes its terminal, waits for it, and ignores how it ended.

proc ::gdbcases::watch_debuggers_end {} {
    trace add execution ::close_wait_program enter ::gdbcases::before_close
    trace add execution ::wait leave ::gdbcases::after_wait
}

proc ::gdbcases::before_close {call operation} {
    set spawn_id [lindex $call 1]
    # Nothing can be sent once the file has seen the debugger die, and so has judged that itself.
    variable is_closing_debugger [expr {[info exists ::gdb_spawn_id] && $spawn_id eq $::gdb_spawn_id
                                        && ![catch {send -i $spawn_id -- ""}]}]
}

proc ::gdbcases::after_wait {call code result operation} {
    variable is_closing_debugger
    if {$is_closing_debugger && $code == 0} {
        lassign $result - - - status - signal
        if {$status != 0 || $signal ne ""} {
            ask debugger-ended $status $signal
        }
    }
    set is_closing_debugger 0
}

# Locks. The library's own are files that stay behind when their holder is killed.

proc ::gdbcases::share_locks {} {
    proc ::lock_file_acquire {path} {
        ::gdbcases::ask lock [file tail $path]
        return [file tail $path]
    }
    proc ::lock_file_release {name} {
        ::gdbcases::ask unlock $name
        return
    }
}

# The lease is taken before anything but a compiler is started. That is earlier than
# with_rocm_gpu_lock, which some files skip, and which comes after gdb has got its environment.

proc ::gdbcases::install_lease {} {
    variable device_variable
    variable own_values
    if {[info exists ::env($device_variable)]} {
        lappend own_values $::env($device_variable)
    }

    foreach starter {spawn exec system local_exec} {
        trace add execution ::$starter enter ::gdbcases::before_start
    }
    trace add execution ::open enter ::gdbcases::before_open
    trace add execution ::gdb_init leave {::gdbcases::set_in_file 1}
    trace add execution ::gdb_finish leave {::gdbcases::set_in_file 0}
}

proc ::gdbcases::set_in_file {value args} {
    variable is_in_file $value
}

proc ::gdbcases::before_open {call operation} {
    if {[string match |* [lindex $call 1]]} {
        before_start
    }
}

proc ::gdbcases::before_start {args} {
    variable compile_depth
    variable is_in_file
    variable holds_lease
    variable devices
    variable device_variable
    variable own_values
    if {$compile_depth > 0 || !$is_in_file} {
        return
    }
    if {!$holds_lease} {
        set devices [ask lease]
        set holds_lease 1
        lappend own_values $devices
    }
    if {$devices ne "" && [info exists ::env($device_variable)]
        && $::env($device_variable) in $own_values} {
        set ::env($device_variable) $devices
    }
}
