"""To pass a breakpoint, the debugger stops every thread and takes the breakpoint out."""

import gdb

gdb.execute("set displaced-stepping off")
