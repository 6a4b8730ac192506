"""The lane table lacks its last row."""

from hipsim import lane_commands

real = lane_commands.listed
lane_commands.listed = lambda *arguments: real(*arguments)[:-1]
