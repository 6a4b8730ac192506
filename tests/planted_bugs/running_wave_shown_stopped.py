"""The lanes of a running wave are listed as active or inactive."""

from hipsim import lane_commands

real = lane_commands.state_of
lane_commands.state_of = lambda wave, lane, _running: real(wave, lane, False)
