"""A write of one byte clears the two after it."""

import gdb


def spill(event):
    if event.length == 1:
        gdb.selected_inferior().write_memory(int(event.address) + 1, b"\0\0")


gdb.events.memory_changed.connect(spill)
