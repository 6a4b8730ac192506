r"""The machine also has a GPU that the debugger warns about, and lists as not debuggable.

Source: the log in issue 7327 of github.com/ROCm/TheRock; `info agents` in gdb/amd-dbgapi-target.c.
Trace: \d+ +U +AMDGPU Agent \(GPUID 48198\)
"""

import gdb
from hipsim import device_commands

print_table = device_commands._print


def warn(event):
    if event.inferior_thread.num == 2:
        for warning in (
            "Cannot locate the amdgpu.ids file.",
            "os_agent_id 48198 (`Device 1002:13c0.c1'): architecture gfx1036 not supported.",
        ):
            gdb.write(f"amd-dbgapi: warning: {warning}\n", gdb.STDERR)


def with_the_gpu(kind, ids, columns, rows):
    if kind == "agents" and rows:
        identity = ["AMDGPU Agent (GPUID 48198)", "unknown", "Device 1002:13c0.c1"]
        rows = [*rows, [" ", "70", "U", *identity, "4", "64", "0000:0e:00.0"]]
    print_table(kind, ids, columns, rows)


gdb.events.new_thread.connect(warn)
device_commands._print = with_the_gpu
