"""A watchpoint misses the next write."""

import gdb


def miss_it(*_):
    for point in gdb.breakpoints():
        if point.type == gdb.BP_HARDWARE_WATCHPOINT:
            point.ignore_count = 1


gdb.events.before_prompt.connect(miss_it)
