r"""A wave's stop at a watchpoint ends with a warning of two lines.

Source: emulation/rocjitsu/demos/rocgdb-watchpoint.cast in github.com/ROCm/rocm-systems.
Trace: Warning: precise memory signal reporting is not enabled
"""

import gdb
from hipsim import conditions, waves


def warn(event):
    points = getattr(event, "breakpoints", [])
    if waves.current() and any(not conditions.is_on_code(point) for point in points):
        gdb.write(
            "Warning: precise memory signal reporting is not enabled, watchpoint stop\n"
            'location may not be accurate.  See "show amdgpu precise-memory".\n'
        )


gdb.events.stop.connect(warn)
