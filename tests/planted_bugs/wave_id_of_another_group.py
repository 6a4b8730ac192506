"""$_wave_id names a work-group that is not the wave's."""

from hipsim import selection

real = selection.variables_of
selection.variables_of = lambda wave, lane: {**real(wave, lane), "_wave_id": "(7,0,0)/0"}
