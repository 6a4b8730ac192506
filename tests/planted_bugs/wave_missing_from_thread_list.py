"""The last wave is not listed."""

from hipsim import thread_commands

real = thread_commands.entries
thread_commands.entries = lambda: real()[:-1]
