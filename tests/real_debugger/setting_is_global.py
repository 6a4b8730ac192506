"""Once one inferior has precise memory on, all have."""

import gdb

was_on = False


def spread():
    global was_on
    was_on = was_on or gdb.parameter("amdgpu precise-memory")
    if was_on:
        gdb.execute("set amdgpu precise-memory on")


gdb.events.before_prompt.connect(spread)
