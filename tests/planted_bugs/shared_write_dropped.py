"""A write to shared memory is echoed, and lost when the program resumes."""

import gdb

originals = {}


def remember(_event):
    if gdb.selected_frame().name() == "use_shared":
        words = gdb.parse_and_eval("words")
        originals[int(words.address)] = bytes(
            memory().read_memory(words.address, words.type.sizeof)
        )


def memory():
    return gdb.selected_inferior()


def undo():
    while originals:
        memory().write_memory(*originals.popitem())


gdb.events.stop.connect(remember)
gdb.execute("define hook-continue\npython undo()\nend")
