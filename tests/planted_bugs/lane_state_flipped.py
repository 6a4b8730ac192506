"""Lane 1 is listed as active."""

from hipsim import lane_commands

real = lane_commands.state_of
lane_commands.state_of = lambda wave, lane, running: "A" if lane == 1 else real(wave, lane, running)
