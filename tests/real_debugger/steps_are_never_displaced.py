"""A step over a breakpoint is made in place, whatever the setting."""

import gdb

gdb.execute("define hook-stepi\nset displaced-stepping off\nend")
