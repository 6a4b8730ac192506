"""A breakpoint on an address is never inserted."""

import gdb


def disable() -> None:
    for point in gdb.breakpoints():
        if (point.location or "").startswith("*"):
            point.enabled = False


gdb.events.before_prompt.connect(disable)
