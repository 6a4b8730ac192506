"""Kernels run unseen and without a warning: no wave is listed, and none stops at a breakpoint."""

import gdb
from hipsim import conditions, process, thread_commands, waves

real_runtime, real_entries = process.runtime, thread_commands.entries


def wave_threads():
    process.runtime = real_runtime
    try:
        return waves.slots().keys()
    except gdb.MemoryError:  # The process is exiting.
        return ()
    finally:
        process.runtime = lambda: None


def host_threads():
    hidden = wave_threads()
    return [entry for entry in real_entries() if entry.thread.ptid[1] not in hidden]


class OnHost(gdb.Function):
    """Whether a host thread has reached the breakpoint with this number."""

    def invoke(self, number):
        if gdb.selected_thread().ptid[1] not in wave_threads():
            return True
        # A kernel that spins over it would keep gdb busy.
        gdb.post_event(lambda number=int(number): disable(number))
        return False


def disable(number):
    for point in gdb.breakpoints():
        if point.number == number and conditions.is_on_code(point):
            point.enabled = False


def keep_to_the_host(point):
    condition = point.condition or "1"
    if point.visible and "$_on_host" not in condition:
        point.condition = f"$_on_host({point.number}) && {condition}"


process.runtime = lambda: None
thread_commands.entries = host_threads
OnHost("_on_host")
for event in (gdb.events.breakpoint_created, gdb.events.breakpoint_modified):
    event.disconnect(conditions._wrap_condition)
    event.connect(keep_to_the_host)
