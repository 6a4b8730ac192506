"""Stepping follows lane 0 rather than the selected lane."""

from hipsim import selection, stops, waves

real = stops.before_stepping


def before_stepping(by_instruction):
    selection.select(waves.current(), 0)
    real(by_instruction)


stops.before_stepping = before_stepping
