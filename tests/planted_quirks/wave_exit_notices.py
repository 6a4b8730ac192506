r"""A wave that was seen at one stop, and has ended by the next, is reported before that stop.

Source: process_one_event in ROCgdb's gdb/amd-dbgapi-target.c reports the exit of a wave that was
being stepped or stopped. Which waves those are is a matter of timing, so this announces them all.
Trace: \[AMDGPU Wave \S+ \S+ exited\]
"""

import gdb
from hipsim import stops, waves

seen = {}
before_report = stops.before_report


def report_exits():
    if waves.selected_thread():
        process = gdb.selected_inferior().pid
        alive = {wave.target_id() for wave in waves.slots().values() if wave}
        for wave in sorted(seen.get(process, set()) - alive):
            gdb.write(f"[{wave} exited]\n")
        seen[process] = alive
    before_report()


stops.before_report = report_exits
