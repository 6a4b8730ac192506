"""`$_lane_count` counts unused lanes too."""

from hipsim import selection

real = selection.variables_of
selection.variables_of = lambda wave, lane: {
    **real(wave, lane),
    "_lane_count": len(wave.lanes) if wave else 0,
}
