"""An inferior that comes from another has precise memory off."""

import gdb


def forget():
    if gdb.selected_inferior().num > 1:
        gdb.execute("set amdgpu precise-memory off")


gdb.events.before_prompt.connect(forget)
