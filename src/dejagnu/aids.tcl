
# Under --wrap, --gdb-arg and --debug-log, each debugger that a test spawns is started
# through ::gdbcases::aided_debugger. GDB itself stays as it is, since the library finds gdbserver
# and gcore beside it, and asks it about its features.

trace add variable ::subdir write ::gdbcases::install_aids

proc ::gdbcases::install_aids {args} {
    trace remove variable ::subdir write ::gdbcases::install_aids
    if {![info exists ::gdbcases::aided_debugger]} {
        return
    }
    rename ::remote_spawn ::gdbcases_plain_remote_spawn
    proc ::remote_spawn {place command args} {
        if {$::gdbcases::probe_depth == 0 && [string first "$::GDB " $command] == 0} {
            set command $::gdbcases::aided_debugger[string range $command [string length $::GDB] end]
        }
        ::gdbcases_plain_remote_spawn $place $command {*}$args
    }
}
