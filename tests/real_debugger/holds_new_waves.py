"""Adds what upstream GDB lacks: no wave starts while the scheduler is locked."""

import ctypes

import gdb

FIRST_PROCESS = ctypes.c_uint64(1)


def follow_the_setting() -> None:
    is_locked = gdb.parameter("scheduler-locking") == "on"
    ctypes.CDLL(None).amd_dbgapi_process_set_wave_creation(FIRST_PROCESS, int(is_locked))


gdb.events.before_prompt.connect(follow_the_setting)
# A wave is let go at the prompt, before gdb would put its breakpoints back.
gdb.execute("set breakpoint always-inserted on")
