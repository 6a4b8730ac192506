"""A watchpoint sees only the writes of the thread that set it."""

import gdb


def bind(*_):
    for point in gdb.breakpoints():
        if point.type == gdb.BP_HARDWARE_WATCHPOINT and point.hit_count == 0:
            point.condition = point.condition or f"$_thread == {gdb.selected_thread().num}"


gdb.events.before_prompt.connect(bind)
