"""A watchpoint is dead once a copy has written its place."""

import gdb


def lose_it(event):
    for point in getattr(event, "breakpoints", []):
        if point.type == gdb.BP_HARDWARE_WATCHPOINT:
            point.enabled = False


gdb.events.stop.connect(lose_it)
