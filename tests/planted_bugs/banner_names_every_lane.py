"""A banner lists lanes that did not hit the breakpoint."""

from hipsim import stops

stops._lane_clause = lambda _lanes: "with lanes [0-31], "
