"""A wave is resumed without the exception that stopped it."""

import gdb

gdb.execute("handle SIGFPE nopass", to_string=True)
