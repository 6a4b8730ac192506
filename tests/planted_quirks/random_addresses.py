r"""In a container, gdb may not turn address randomisation off, and says so at each run.

Source: maybe_disable_address_space_randomization in GDB's gdb/nat/linux-personality.c.
Trace: warning: Error disabling address space randomization
"""

import gdb
from hipsim import text


def warn(event):
    if len(event.inferior_thread.inferior.threads()) == 1 and gdb.selected_inferior().num == 1:
        text.warn("Error disabling address space randomization: Operation not permitted")


gdb.execute("set disable-randomization off")
gdb.events.new_thread.connect(warn)
