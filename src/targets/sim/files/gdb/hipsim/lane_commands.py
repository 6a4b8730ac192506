"""`info lanes`, `lane` and `lane apply`."""

from __future__ import annotations

import gdb

from . import selection, text, waves
from .waves import Wave

FILTERS = ["-all", "-active", "-inactive"]
COLUMNS = [("Id", 4), ("State", 5), ("Target Id", -17), ("Frame", 1)]


def state_of(wave: Wave, lane: int, running: bool) -> str:
    if lane >= wave.lane_count:
        return "U"
    if running:
        return "R"
    return "A" if wave.is_active(lane) else "I"


def passes(state: str, options: set[str]) -> bool:
    if "-all" in options:
        return True
    return (
        state != "U"
        and ("-active" not in options or state == "A")
        and ("-inactive" not in options or state == "I")
    )


def listed(wave: Wave, options: set[str], ids: list[str]) -> list[tuple[int, str]]:
    """The lanes that a table shows, each with its state."""
    wanted, running = text.id_filter(ids), text.require_thread().is_running()
    states = ((lane, state_of(wave, lane, running)) for lane in range(len(wave.lanes)))
    return [(lane, state) for lane, state in states if wanted(lane) and passes(state, options)]


def info_lanes(argument: str) -> None:
    """List the lanes of the current wave.
    Usage: info lanes [-all | -active | -inactive] [ID]..."""
    options, ids = text.take_options(argument, FILTERS)
    running = text.require_thread().is_running()
    wave = waves.current()
    lanes = listed(wave, options, ids.split()) if wave else []
    if wave is None or not lanes:
        gdb.write(f"No lanes match '{ids}'.\n" if ids else "No lanes.\n")
        return

    def frame(lane: int, state: str) -> str:
        if running:
            return "(running)"
        if state != "A":
            return "(inactive)" if state == "I" else "(unused)"
        selection.show(wave, lane)
        return text.innermost_frame()

    with selection.Preserved():
        rows = [
            [text.star(n == wave.selected_lane), str(n), state, wave.lane_id(n), frame(n, state)]
            for n, state in lanes
        ]
    text.table(COLUMNS, rows)


def lane(argument: str) -> None:
    """Select a lane of the current wave, or name the selected one.
    Usage: lane [N]"""
    thread = text.require_thread("No thread selected")
    wave = waves.current()
    if not argument:
        if wave is None:
            raise gdb.GdbError("The current thread has no lanes.")
        current, number = wave.selected_lane, text.thread_number(thread)
        gdb.write(f"[Current lane is {current}, thread {number} ({wave.lane_id(current)})]\n")
        return
    wanted = int(gdb.parse_and_eval(argument))
    if wave is None or not 0 <= wanted < len(wave.lanes):
        raise gdb.GdbError(f"Lane {wanted} does not exist on this thread.")
    selection.select(wave, wanted)
    if thread.is_stopped():
        gdb.newest_frame().select()
    text.announce(thread, wave)


def lane_apply(argument: str) -> None:
    """Run a command on lanes of the current wave.
    Usage: lane apply all|ID... [-all | -active | -inactive] [-q] [-c | -s] COMMAND"""
    if not argument:
        raise gdb.GdbError("Please specify a lane ID list")
    ids, rest = text.take_all_or_ids(argument)
    ranges = [text.numbers(word) for word in ids]
    options, command = text.take_options(rest, [*FILTERS, *text.Application.OPTIONS])
    if not command:
        place = "following the lane ID list" if ids else "at the end of 'lane apply all'"
        raise gdb.GdbError(f"Please specify a command {place}")
    application = text.Application("lane apply" if ids else "lane apply all", options, command)

    wave = waves.current()
    size = len(wave.lanes) if wave else 0
    with selection.Preserved():
        for n in (n for each in ranges or [range(size)] for n in each):
            running = text.require_thread().is_running()
            if wave is None or n >= size:
                text.warn(f"Lane {n} does not exist on this thread.")
            elif passes(state_of(wave, n, running), options):
                selection.select(wave, n)
                if not running:
                    gdb.newest_frame().select()
                application.run(f"Lane {n} ({wave.lane_id(n)})")
                # The command may have let the wave run on.
                wave = waves.current()


def install() -> None:
    text.define("info lanes", info_lanes, text.STATUS)
    text.define("lane", lane, text.RUNNING, prefix=True)
    text.define("lane apply", lane_apply, text.RUNNING)
