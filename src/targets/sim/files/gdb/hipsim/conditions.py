"""Tries a breakpoint's condition on each active lane, by wrapping it in `$_any_lane`."""

from __future__ import annotations

import gdb

from . import selection, view, waves
from .waves import Wave

WRAPPER = '$_any_lane("'
WAVE_VARIABLES = {"$_streq", "$_dispatch_pos", "$_wave_id", "$_thread_workgroup_pos"}
WAVE_VARIABLES |= {"$_thread", "$_gthread", "$_inferior", "$_lane_count"}
WAVE_BUILT_INS = {"blockIdx", "blockDim", "gridDim"}

# By LWP: a round, and the lanes for which each wrapped condition held in it.
_hits: dict[int, tuple[tuple[int, int, int], dict[str, list[int]]]] = {}


def hits(wave: Wave) -> dict[str, list[int]]:
    moment, found = _hits.get(wave.record["lwp"], (None, {}))
    return found if moment == wave.moment else {}


def lanes_at_breakpoint(wave: Wave, own: view.Own) -> list[int]:
    """Away from a gate, each lane meets a breakpoint by itself."""
    return wave.active_lanes() if own.pc == wave.round.pc or own.lane is None else [own.lane]


def _wrap(condition: str) -> str:
    return WRAPPER + condition.replace("\\", "\\\\").replace('"', '\\"') + '")'


def _is_same_for_all_lanes(condition: str) -> bool:
    import re  # Rarely needed, and every start of gdb would pay for it.

    code = re.sub(r'"(\\.|[^"\\])*"', "", condition)
    names = set(re.findall(r"(?<![\w.$])[$A-Za-z_][\w$]*", code)) - WAVE_VARIABLES
    if not names <= WAVE_BUILT_INS:
        return False
    block: gdb.Block | None = gdb.newest_frame().block() if names else None
    while block is not None and not block.is_static:
        if any(symbol.name in names for symbol in block):
            return False
        block = block.superblock
    return True


def _matching_lanes(wave: Wave, condition: str) -> list[int]:
    own = view.Own(wave)
    lanes = lanes_at_breakpoint(wave, own)

    def holds(lane: int) -> bool:
        if lane != own.lane or own.viewing:
            view.show_active(wave, own, lane)
        selection.set_variables(selection.variables_of(wave, lane))
        return bool(gdb.parse_and_eval(condition))

    if own.lane is not None and _is_same_for_all_lanes(condition):
        return lanes if holds(own.lane) else []
    try:
        return [lane for lane in lanes if holds(lane)]
    finally:
        view.restore(wave, own)


class AnyLane(gdb.Function):
    """Whether a condition, given as a string, holds for any active lane of the current wave."""

    def invoke(self, *arguments: gdb.Value) -> bool:
        condition, wave, before = arguments[0].string(), waves.current(), selection.variables()
        try:
            if wave is None:
                selection.show(None)
                return bool(gdb.parse_and_eval(condition))
            lanes = _matching_lanes(wave, condition)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        finally:
            selection.set_variables(before)
        if lanes:
            _hits[wave.record["lwp"]] = (wave.moment, {**hits(wave), _wrap(condition): lanes})
        return bool(lanes)


def is_on_code(point: gdb.Breakpoint) -> bool:
    return point.type in (gdb.BP_BREAKPOINT, gdb.BP_HARDWARE_BREAKPOINT)


def _wrap_condition(point: gdb.Breakpoint) -> None:
    if is_on_code(point) and point.condition and not point.condition.startswith(WRAPPER):
        point.condition = _wrap(point.condition)


def install() -> None:
    AnyLane("_any_lane")
    gdb.events.breakpoint_created.connect(_wrap_condition)
    gdb.events.breakpoint_modified.connect(_wrap_condition)
