"""A breakpoint that one child has hit is not inserted in the next."""

import gdb


def lose_them(_event):
    for point in gdb.breakpoints():
        point.enabled = False


gdb.events.stop.connect(lose_them)
