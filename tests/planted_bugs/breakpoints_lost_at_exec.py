"""Breakpoints do not outlive an exec."""

import gdb


def lose_them(event):
    if event.new_objfile.filename.endswith("/bit-extract"):
        for point in gdb.breakpoints():
            point.enabled = False


gdb.events.new_objfile.connect(lose_them)
