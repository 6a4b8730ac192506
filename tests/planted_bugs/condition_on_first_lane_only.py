"""A condition is tried on one lane of the wave."""

from hipsim import conditions, view

real = conditions._matching_lanes
conditions._matching_lanes = lambda wave, condition: [
    lane for lane in real(wave, condition) if lane == view.Own(wave).lane
]
