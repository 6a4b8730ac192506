"""ROCgdb's waves and lanes for stock gdb. All that is printed is read from the live process."""

import gdb

from . import backtraces, conditions, device_commands, lane_commands, mi, stops, thread_commands


def install() -> None:
    for part in (backtraces, conditions, device_commands, lane_commands, mi, thread_commands):
        part.install()
    stops.install(machine_interface=mi.is_in_use())
    for command in (
        # ROCgdb never announces a wave.
        "set print thread-events off",
        # Under LC_ALL=C, Python could not read a path that has an accent.
        "set host-charset UTF-8",
        "skip -gfile */files/include/*/*.h",
        "skip -rfunction hipsim::",
    ):
        gdb.execute(command, to_string=True)
