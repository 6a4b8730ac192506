"""Makes the selected thread show one lane of its wave, by giving it that lane's registers.

The thread's own registers wait in its `Cpu` record. Its pc then points at a gate's
`call hipsim_unview` (see runtime/switch.S), so any way of resuming it undoes the view.
"""

from __future__ import annotations

import struct

import gdb

from . import process, waves
from .process import Record
from .waves import Round, Wave

PARK_CALL, VIEW, PAST_GATE = -5, 3, 8
GATE_BYTES = b"\xeb\x05\xe8"
GATE_FUNCTIONS = ("hipsim_park", "hipsim_park_sse", "hipsim_no_lane")
RED_ZONE = 128
RESTARTED_CALLS = (-512, -513, -514)
RESTARTED_WITH_STATE, RESTART_SYSCALL = -516, 219

# By LWP: the round and the pc of the thread's last stop in the program's own code.
_reported: dict[int, tuple[tuple[int, int, int], int]] = {}
# By LWP: the round and the pc of a stop between two gates, and the line that it is part of.
_lines: dict[int, tuple[tuple[tuple[int, int, int], int], tuple[int, int, int]]] = {}


class Own:
    """The thread's own state, whether or not it shows a lane."""

    def __init__(self, wave: Wave) -> None:
        self.cpu = cpu = wave.cpu()
        self.pc, self.sp, self.bp = (register(name) for name in ("rip", "rsp", "rbp"))
        self.viewing = bool(cpu["viewing"]) or self.pc == wave.runtime.state()["unview_last_jump"]
        live = cpu["live"]
        if self.viewing:
            self.pc, self.sp, self.bp = cpu["own_pc"], cpu["own_sp"], cpu["own_bp"]
            live = cpu["own_live"]
        self.lane = (live - cpu["lanes"]) // wave.lanes[0].layout.size if live else None
        self.reported = _reported.get(wave.record["lwp"]) == (wave.moment, self.pc)


def register(name: str) -> int:
    return int(gdb.newest_frame().read_register(name))


def is_gate(pc: int) -> bool:
    try:
        return process.read(pc + 1, len(GATE_BYTES)) == GATE_BYTES
    except gdb.MemoryError:  # The lane has jumped to nowhere.
        return False


def note_stop(wave: Wave, own: Own) -> None:
    """The user has seen the wave stop here, so it stays here and must not stop here again."""
    _reported[wave.record["lwp"]] = (wave.moment, own.pc)


def note_line(wave: Wave, own: Own) -> None:
    """A round goes on past a return, so its lane can stop in a caller of the round's function."""
    if own.viewing or own.lane is None or is_gate(own.pc):
        return
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        gate = _gate_of_line(frame)
        if gate is not None:
            sp, bp = (int(frame.read_register(name)) for name in ("rsp", "rbp"))
            _lines[wave.record["lwp"]] = ((wave.moment, own.pc), (gate, sp, bp))
            return
        frame = frame.older()


def _gate_of_line(frame: gdb.Frame) -> int | None:
    """None in code without gates, and once the function has given up its frame."""
    line, caller = frame.find_sal(), frame.older()
    # An inlined frame lives in its caller's, and that caller's line has no address of its own.
    while caller is not None and frame.type() == gdb.INLINE_FRAME:
        frame, caller = caller, caller.older()
    if line.symtab is None or not line.pc or caller is None:
        return None
    if int(caller.read_register("rsp")) != int(frame.read_register("rbp")) + 2 * process.WORD:
        return None
    for start in (line.pc - VIEW, line.pc):
        if is_gate(start):
            return start
    return None


def show(wave: Wave, lane: int) -> None:
    """As in ROCgdb, every lane shows the wave's place in the code, with its own variables."""
    own = Own(wave)
    in_place = own.lane is not None and (own.reported or own.pc == wave.round.pc)
    if in_place and own.lane == lane:
        restore(wave, own)
        return
    place = wave.round
    if in_place and own.lane is not None and is_gate(own.pc):
        place.pc, place.sp, place.bp = own.pc, own.sp, own.bp
        place.stack_top = wave.lanes[own.lane]["stack_top"]
    if own.lane is not None and not _has_frame(wave.lanes[own.lane], own.bp, place):
        restore(wave, own)
        note_line(wave, own)
    stop, line = _lines.get(wave.record["lwp"], (None, (0, 0, 0)))
    if own.lane is not None and stop == (wave.moment, own.pc):
        place.pc, place.sp, place.bp = line
        place.stack_top = wave.lanes[own.lane]["stack_top"]

    record = wave.lanes[lane]
    if lane != own.lane and _has_lost_place(wave, own, lane, place):
        _enter(wave, own, lane, (record["pc"] + VIEW, record["sp"], record["bp"]))
        return
    shift = record["stack_top"] - place.stack_top
    in_use = own.sp - RED_ZONE if own.lane == lane else record["sp"]
    if not wave.is_active(lane):
        _copy_frame_links(place.bp, place.stack_top, shift, _first_unused_byte(record))
    _enter(wave, own, lane, (place.pc + VIEW, min(place.sp + shift, in_use), place.bp + shift))


def show_for_stepping(wave: Wave, lane: int) -> None:
    """Puts the lane where it will really go on from, so that gdb can follow it."""
    own, record = Own(wave), wave.lanes[lane]
    if own.lane == lane:
        restore(wave, own)
    elif record["status"] == process.FINISHED:
        raise gdb.GdbError(f"Lane {lane} has no work-item left to step.")
    else:
        # A lane whose turn is not in this round stops when it reaches its gate again.
        offset = VIEW if own.cpu["waiting_turn"] >> lane & 1 else PARK_CALL
        _enter(wave, own, lane, (record["pc"] + offset, record["sp"], record["bp"]))


def show_active(wave: Wave, own: Own, lane: int) -> None:
    """A quicker `show`, for an active lane of a wave that stands at a gate."""
    record = wave.lanes[lane]
    _enter(wave, own, lane, (record["pc"] + VIEW, record["sp"], record["bp"]))


def leave_gate(thread: gdb.InferiorThread) -> None:
    """Host code passes gates too. A host thread that was stopped inside one is put behind it."""
    frame = gdb.newest_frame()
    caller = frame.older() if frame.name() in GATE_FUNCTIONS else None
    if caller is not None and thread.ptid[1] not in waves.slots():
        _assign({name: int(caller.read_register(name)) for name in ("rcx", "rsp", "rip")})


def restore(wave: Wave, own: Own) -> None:
    if not own.viewing:
        return
    cpu = own.cpu
    _set_registers(own.pc, own.sp, own.bp)
    process.write(wave.record["thread_idx"], struct.pack("2Q", *cpu.array("own_item", 2))[:12])
    cpu.store("live", cpu["own_live"])
    cpu.store("viewing", 0)
    own.viewing = False


def _enter(wave: Wave, own: Own, lane: int, registers: tuple[int, int, int]) -> None:
    cpu = own.cpu
    if not own.viewing:
        own.pc = _finish_system_call(own.pc)
        cpu.store("own_item", *process.read_words(wave.record["thread_idx"], 2))
        cpu.store("own_live", cpu["live"])
        cpu.store("own_pc", own.pc, own.sp, own.bp)
        cpu.store("resume_pc", own.pc + (PAST_GATE if own.reported and is_gate(own.pc) else 0))
        cpu.store("live", 0)
        own.viewing = True
    if not cpu["viewing"]:
        cpu.store("viewing", 1)
    _set_registers(*registers)
    process.write(wave.record["thread_idx"], wave.thread_idx(lane))


def _set_registers(pc: int, sp: int, bp: int) -> None:
    wanted = {"rbp": bp, "rsp": sp, "rip": pc}
    _assign({name: value for name, value in wanted.items() if register(name) != value})


def _assign(registers: dict[str, int]) -> None:
    for name, value in registers.items():
        # After each change gdb looks for the frame that was selected, and may find it further out.
        gdb.newest_frame().select()
        gdb.parse_and_eval(f"${name} = {value}")


def _finish_system_call(pc: int) -> int:
    """The kernel restarts an interrupted call by moving pc back. Do it while pc is still right."""
    number, result = register("orig_rax"), register("rax")
    if number < 0:
        return pc
    _assign({"orig_rax": -1})
    if result not in (*RESTARTED_CALLS, RESTARTED_WITH_STATE):
        return pc
    _assign({"rax": RESTART_SYSCALL if result == RESTARTED_WITH_STATE else number})
    return pc - 2


def _has_lost_place(wave: Wave, own: Own, lane: int, place: Round) -> bool:
    """A wave that is caught in a return has lanes on both sides of it.

    Those that have returned have reused the frame, so they can only be shown where they are.
    """
    if wave.lanes[lane]["status"] == process.FINISHED:
        return False
    if not wave.is_active(lane):
        # It borrows the frames of the lane that gave the place.
        lane = [record["stack_top"] for record in wave.lanes].index(place.stack_top)
    record = wave.lanes[lane]
    is_parked = lane != own.lane and record["status"] != process.FINISHED
    return is_parked and not _has_frame(record, record["bp"], place)


def _has_frame(lane: Record, bp: int, place: Round) -> bool:
    """Whether the frame of `place` is among the lane's calls, of which `bp` is the innermost."""
    wanted = place.bp + lane["stack_top"] - place.stack_top
    try:
        while bp < wanted:
            (caller_bp,) = process.read_words(bp, 1)
            if caller_bp <= bp:
                return False
            bp = caller_bp
    except gdb.MemoryError:  # The C library keeps other things in that register.
        return False
    return bp == wanted


def _first_unused_byte(lane: Record) -> int:
    return lane["stack_top"] if lane["status"] == process.FINISHED else lane["sp"]


def _copy_frame_links(bp: int, stack_top: int, shift: int, unused_below: int) -> None:
    """Gives an inactive lane the calls that the wave made without it, in its free stack."""
    while bp + shift + 2 * process.WORD <= unused_below and bp < stack_top:
        caller_bp, return_address = process.read_words(bp, 2)
        process.write_words(bp + shift, caller_bp + shift, return_address)
        if caller_bp <= bp:
            break
        bp = caller_bp
