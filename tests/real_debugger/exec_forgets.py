"""Loading a file turns precise memory off."""

import gdb

gdb.events.new_objfile.connect(lambda _: gdb.execute("set amdgpu precise-memory off"))
