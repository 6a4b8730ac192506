"""Precise memory is off whenever the program runs."""

import gdb

gdb.execute("define hook-continue\nset amdgpu precise-memory off\nend")
