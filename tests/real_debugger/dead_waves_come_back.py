"""A wave that has ended is announced as a new one, of which nothing is known."""

import gdb


def announce(event: gdb.ThreadExitedEvent) -> None:
    if event.inferior_thread.ptid[1] == 1:
        gdb.write("[New AMDGPU Wave ?:?:?:1 (?,?,?)/?]\n")


gdb.events.thread_exited.connect(announce)
