"""`lane apply` runs its command on lane 0, whatever its heading says."""

from hipsim import selection, text, waves

real = text.Application.run


def on_lane_0(application, title):
    if title.startswith("Lane"):
        selection.show(waves.current(), 0)
    real(application, title)


text.Application.run = on_lane_0
