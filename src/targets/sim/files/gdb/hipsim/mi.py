"""`-lane-info`. gdb's own MI commands and records cannot be extended from Python."""

from __future__ import annotations

import gdb

from . import lane_commands, selection, text, waves


def is_in_use() -> bool:
    """gdb's Python cannot ask for the interpreter, so this reads gdb's command line."""
    with open("/proc/self/cmdline", "rb") as file:
        words = file.read().replace(b"=", b"\0").split(b"\0")
    return any(
        option.lstrip(b"-") in (b"i", b"interp", b"interpreter") and value.startswith(b"mi")
        for option, value in zip(words, words[1:])
    )


def _frame() -> dict[str, object]:
    frame = gdb.newest_frame()
    place = frame.find_sal()
    record: dict[str, object] = {"level": 0, "addr": f"{frame.pc():#018x}", "func": frame.name()}
    block: gdb.Block | None = frame.block() if place.symtab else None
    while block is not None and block.function is None:
        block = block.superblock
    if block is not None and place.symtab is not None:
        arguments = [symbol for symbol in block if symbol.is_argument]
        record["args"] = [{"name": each.name, "value": each.value(frame)} for each in arguments]
        record.update(file=place.symtab.filename, fullname=place.symtab.fullname(), line=place.line)
    return record


class LaneInfo(gdb.MICommand):
    def invoke(self, arguments: list[str]) -> dict[str, object]:
        if len(arguments) > 1:
            raise gdb.GdbError("Invalid MI command")
        text.require_thread()
        wave, lanes = waves.current(), []
        if wave is None:
            return {"lanes": []}
        with selection.Preserved():
            for lane, state in lane_commands.listed(wave, {"-all"}, "".join(arguments).split()):
                row: dict[str, object] = {"id": lane, "state": state}
                row["target-id"] = wave.lane_id(lane)
                if state == "A":
                    selection.show(wave, lane)
                    row["frame"] = _frame()
                lanes.append(row)
        return {"lanes": lanes}


def install() -> None:
    LaneInfo("-lane-info")
