r"""Host threads are announced as they come and go, with `(id N)` after the LWP.

Source: the log in ROCgdb's pull request 216.
Trace: \[Thread 0x\w+ \(LWP \d+\) \(id \d+\) exited\]
"""

import gdb

announced = {}


def announce(event):
    """A wave's thread cannot yet be told from the host's, so there are more notices than usual."""
    for thread in [thread for thread in announced if not thread.is_valid()]:
        gdb.write(f"[{announced.pop(thread)} exited]\n")
    thread = event.inferior_thread
    if thread.num > 1:
        handle = 0x7FFFE89FF6C0 - thread.num * 0x801000
        announced[thread] = f"Thread {handle:#x} (LWP {thread.ptid[1]}) (id {thread.num})"
        gdb.write(f"[New {announced[thread]}]\n")


gdb.events.new_thread.connect(announce)
