"""nexti does what stepi does."""

import gdb


class Nexti(gdb.Command):
    def invoke(self, _argument, _from_tty):
        gdb.execute("stepi")


Nexti("nexti", gdb.COMMAND_RUNNING)
