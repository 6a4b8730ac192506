"""The selected thread and lane, and the convenience variables that describe them."""

from __future__ import annotations

import gdb

from . import view, waves
from .waves import Wave


class User:
    """What the user chose, which is not gdb's selection while another thread reports a stop."""

    thread: gdb.InferiorThread | None = None
    steps_instructions = False


user = User()
_values: dict[str, int | str | None] = {}


def variables_of(wave: Wave | None, lane: int) -> dict[str, int | str | None]:
    return {
        "_lane": lane if wave else 0,
        "_lane_count": wave.lane_count if wave else 0,
        "_dispatch_pos": wave.position() if wave else "",
        "_thread_workgroup_pos": str(wave.record["index"]) if wave else "",
        "_lane_workgroup_pos": wave.work_item(lane) if wave else "",
        "_wave_id": wave.position() if wave else None,
    }


def variables() -> dict[str, int | str | None]:
    return dict(_values)


def set_variables(values: dict[str, int | str | None]) -> None:
    for name, value in values.items():
        if name not in _values or _values[name] != value:
            _values[name] = value
            gdb.set_convenience_variable(name, _to_gdb(value))


def _to_gdb(value: int | str | None) -> gdb.Value | None:
    if value is None:
        return None
    if isinstance(value, int):
        return gdb.Value(value).cast(gdb.lookup_type("int"))
    return gdb.Value(value.encode() + b"\0", gdb.lookup_type("char").array(len(value)))


def show(wave: Wave | None, lane: int | None = None) -> None:
    """Makes frames and variables those of LANE, or else of the wave's selected lane."""
    if lane is None:
        lane = wave.selected_lane if wave else 0
    thread = waves.selected_thread()
    if wave and thread and thread.is_stopped():
        view.show(wave, lane)
    elif thread and thread.is_stopped() and not user.steps_instructions:
        # An error means that the thread is dying, or belongs to a core file.
        try:
            view.leave_gate(thread)
        except gdb.error:
            pass
    try:
        set_variables(variables_of(wave, lane))
    except gdb.MemoryError:  # A running wave's process can exit between two reads.
        set_variables(variables_of(None, 0))


def select(wave: Wave, lane: int) -> None:
    wave.record.store("selected_lane", lane)
    show(wave)


def switch(thread: gdb.InferiorThread) -> Wave | None:
    thread.switch()
    wave = waves.current()
    show(wave)
    return wave


def frame_level() -> int:
    thread = waves.selected_thread()
    return gdb.selected_frame().level() if thread and thread.is_stopped() else 0


def select_frame(level: int) -> None:
    if level:
        gdb.execute(f"select-frame level {level}", to_string=True)


class Preserved:
    """Selects the same inferior, thread, lane and frame again on the way out."""

    def __enter__(self) -> None:
        self.inferior = gdb.selected_inferior()
        self.thread = waves.selected_thread()
        self.level = frame_level()
        wave = waves.current()
        self.lane = wave.selected_lane if wave else 0

    def __exit__(self, *_error: object) -> None:
        if self.thread is None or not self.thread.is_valid():
            if self.inferior != gdb.selected_inferior():
                # Its announcement would get past `to_string`.
                quietly = "with suppress-cli-notifications on --"
                gdb.execute(f"{quietly} inferior {self.inferior.num}", to_string=True)
            show(waves.current())
            return
        self.thread.switch()
        wave = waves.current()
        if wave and wave.selected_lane != self.lane:
            wave.record.store("selected_lane", self.lane)
        show(wave)
        if self.thread.is_stopped():
            gdb.newest_frame().select()
            select_frame(self.level)
