"""Shared memory is written in another work-group's copy."""

import gdb
from hipsim import thread_commands, waves

originals = {}


def words():
    return gdb.parse_and_eval("words")


def remember(_event):
    if gdb.selected_frame().name() == "use_shared":
        memory = gdb.selected_inferior().read_memory(words().address, words().type.sizeof)
        originals[int(words().address)] = bytes(memory)


def misdirect():
    inferior, own = gdb.selected_inferior(), waves.current()
    while originals:
        address, original = originals.popitem()
        changed = bytes(inferior.read_memory(address, len(original)))
        inferior.write_memory(address, original)
        for entry in thread_commands.entries():
            if entry.wave and not entry.wave.position().startswith("(23,"):
                # Each wave has its shared memory at the same distance from its threadIdx.
                distance = entry.wave.record["thread_idx"] - own.record["thread_idx"]
                inferior.write_memory(address + distance, changed)


gdb.events.stop.connect(remember)
gdb.execute("define hook-continue\npython misdirect()\nend")
