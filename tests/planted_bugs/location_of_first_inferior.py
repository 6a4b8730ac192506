"""A hit is put down to the breakpoint's location in the first inferior."""

from hipsim import stops

stops._location_suffix = lambda _point, _inferior, _pc: ".1"
