"""The host's first thread is selected once the selected wave has ended."""

import gdb


def move_on() -> None:
    if gdb.selected_inferior().pid and "(exited)" in gdb.execute("thread", to_string=True):
        gdb.execute("thread 1", to_string=True)


gdb.events.before_prompt.connect(move_on)
