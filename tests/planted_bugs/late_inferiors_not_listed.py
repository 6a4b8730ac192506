"""The threads of inferiors past the eighth are not listed."""

from hipsim import thread_commands

real = thread_commands.entries
thread_commands.entries = lambda: [each for each in real() if each.thread.inferior.num <= 8]
