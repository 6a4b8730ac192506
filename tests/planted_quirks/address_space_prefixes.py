r"""In a wave's frames, a pointer names its address space.

Source: `this=generic#0xe8`, in the backtrace in issue 170211 of github.com/llvm/llvm-project.
Trace: \w=generic#0x
"""

import gdb
from hipsim import waves

# A printer would take the type off a pointer that is printed by itself, which ROCgdb does not.
prints_a_value = False


class Generic:
    def __init__(self, pointer):
        self.pointer = pointer

    def to_string(self):
        return "generic#" + self.pointer.format_string(raw=True)


def printer(value):
    is_pointer = value.type.strip_typedefs().code == gdb.TYPE_CODE_PTR
    if is_pointer and value.address is not None and not prints_a_value and waves.current():
        return Generic(value)
    return None


def note(is_printing):
    global prints_a_value
    prints_a_value = is_printing


gdb.pretty_printers.append(printer)
gdb.note_printing = note
gdb.execute("define hook-print\npython gdb.note_printing(True)\nend")
gdb.events.before_prompt.connect(lambda *_: note(False))
