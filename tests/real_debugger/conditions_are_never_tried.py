"""A breakpoint that has a condition is never inserted."""

import gdb


def disable() -> None:
    for point in gdb.breakpoints():
        if point.condition:
            point.enabled = False


gdb.events.before_prompt.connect(disable)
