"""Lanes that have no work-item are listed as inactive."""

from hipsim import lane_commands

real = lane_commands.state_of
lane_commands.state_of = lambda *arguments: real(*arguments).replace("U", "I")
