"""A software watchpoint stops its wave one instruction late."""

import gdb


def pass_an_instruction(event: gdb.StopEvent) -> None:
    if isinstance(event, gdb.BreakpointEvent) and event.breakpoints[0].type == gdb.BP_WATCHPOINT:
        gdb.execute("set $pc = $pc + 4")


gdb.events.stop.connect(pass_an_instruction)
