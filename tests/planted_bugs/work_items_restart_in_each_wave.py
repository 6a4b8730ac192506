"""A lane's work-item is counted from its own wave."""

from hipsim import waves

waves.Wave.work_item = lambda _wave, lane: f"[{lane},0,0]"
