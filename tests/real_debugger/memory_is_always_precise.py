"""Precise memory is on whenever the program runs."""

import gdb

gdb.execute("define hook-continue\nset amdgpu precise-memory on\nend")
