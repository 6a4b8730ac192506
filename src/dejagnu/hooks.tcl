# Loaded by each job's site.exp. It changes no test and no result.

namespace eval ::gdbcases {
    # Set by site.exp for a file that uses a GPU: requests, answers, device_variable and
    # failed_builds.
    variable holds_lease 0
    variable devices ""
    # Every value that we have given the device variable. Any other is the test's own choice.
    variable own_values {}
    variable compile_depth 0
    variable probe_depth 0
    # What the last run of the compiler said.
    variable messages ""
    # What the library runs before and after a file, such as rm, needs no GPU.
    variable is_in_file 0
    variable spawned {}
}

# runtest sets subdir just before it runs a file, when it has loaded GDB's library.
trace add variable ::subdir write ::gdbcases::install

proc ::gdbcases::install {args} {
    trace remove variable ::subdir write ::gdbcases::install

    # The run has one summary, so each file need not start gdb again for its version.
    proc ::gdb_version {} {}

    if {[info exists ::gdbcases::requests]} {
        install_lease
        watch_builds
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
    trace add execution ::spawn leave ::gdbcases::after_spawn
    trace add execution ::gdb_init leave ::gdbcases::before_file
    trace add execution ::gdb_finish leave ::gdbcases::after_file

    # The lease stands in for the library's lock, which is one for all GPUs.
    proc ::lock_file_acquire {args} {}
    proc ::lock_file_release {args} {}
}

# The summary does not show a quiet build that fails, nor which builds were only probes.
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

proc ::gdbcases::ask {request} {
    variable requests
    variable answers
    set channel [open $requests WRONLY]
    puts $channel $request
    close $channel
    set channel [open $answers RDONLY]
    gets $channel answer
    close $channel
    return $answer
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

proc ::gdbcases::after_spawn {command code pid operation} {
    variable spawned
    if {$code == 0} {
        lappend spawned $pid
    }
}

proc ::gdbcases::release_if_idle {} {
    variable holds_lease
    variable spawned
    foreach pid $spawned {
        if {[file exists /proc/$pid/exe]} {
            return
        }
    }
    set spawned {}
    if {$holds_lease} {
        ask release
        set holds_lease 0
    }
}

proc ::gdbcases::before_compile {args} {
    variable compile_depth
    release_if_idle
    incr compile_depth
}

proc ::gdbcases::after_compile {command code result operation} {
    variable compile_depth
    variable probe_depth
    variable messages
    variable failed_builds
    incr compile_depth -1
    if {![string match *_pthreads [lindex $command 0]]} {
        set messages [string trim $result]
    }
    if {$compile_depth > 0} {
        return
    }
    # The result of preprocessing is the text itself.
    if {$messages ne "" && $probe_depth == 0 && [lindex $command 3] ne "preprocess"} {
        set channel [open $failed_builds a]
        puts -nonewline $channel "$messages\0"
        close $channel
    }
    set messages ""
}

proc ::gdbcases::before_file {args} {
    variable is_in_file 1
}

proc ::gdbcases::after_file {args} {
    variable is_in_file 0
}
