"""Waves, their lanes, and the names that ROCgdb gives them."""

from __future__ import annotations

import struct

import gdb

from . import process
from .process import Record, Runtime

LONGEST_NAME = 16


class Round:
    """The lanes that run the current line, and where the first of them stood."""

    def __init__(self, words: list[int]) -> None:
        self.pc, self.sp, self.bp, self.stack_top, self.lanes = words


class Wave:
    def __init__(self, runtime: Runtime, queue: Record, record: Record) -> None:
        self.runtime = runtime
        self.queue = queue
        self.record = record
        self.lane_count = record["lane_count"]
        self._lanes: list[Record] = []

    @property
    def round(self) -> Round:
        place = "odd_round" if self.record["round_count"] % 2 else "even_round"
        return Round(self.record.array(place, 5))

    @property
    def moment(self) -> tuple[int, int, int]:
        """Tells this round from every other round of every wave."""
        return self.record["lwp"], self.record["number"], self.record["round_count"]

    @property
    def lanes(self) -> list[Record]:
        """Unused lanes too."""
        if not self._lanes:
            size = self.runtime.state()["wave_size"]
            self._lanes = self.runtime.read_many("Lane", self.record["lanes"], size)
        return self._lanes

    @property
    def selected_lane(self) -> int:
        return self.record["selected_lane"]

    def active_lanes(self) -> list[int]:
        mask = self.round.lanes
        return [lane for lane in range(self.lane_count) if mask >> lane & 1]

    def is_active(self, lane: int) -> bool:
        return bool(self.round.lanes >> lane & 1)

    def cpu(self) -> Record:
        return self.runtime.read("Cpu", self.record["cpu"])

    def thread_idx(self, lane: int) -> bytes:
        return struct.pack("2Q", *self.lanes[lane].array("item", 2))[:12]

    def work_item(self, lane: int) -> str:
        return "[{},{},{}]".format(*struct.unpack("3I", self.thread_idx(lane)))

    def position(self) -> str:
        return f"{self._group()}/{self.record['index']}"

    def target_id(self) -> str:
        return f"AMDGPU Wave {self._numbers()} {self.position()}"

    def lane_id(self, lane: int) -> str:
        return f"AMDGPU Lane {self._numbers()}/{lane} {self._group()}{self.work_item(lane)}"

    def name(self) -> str:
        kernel = kernel_of(self.queue)
        return short_name(kernel.name) if kernel else ""

    def _group(self) -> str:
        return "({},{},{})".format(*self.record.array("group", 3))

    def _numbers(self) -> str:
        return f"{dispatch_numbers(self.queue)}:{self.record['number']}"


def dispatch_numbers(queue: Record) -> str:
    return f"{queue['agent']}:{queue['number']}:{queue['dispatch']}"


def kernel_of(queue: Record) -> gdb.Symbol | None:
    block = gdb.block_for_pc(queue["first_gate"]) if queue["first_gate"] else None
    while block is not None and block.function is None:
        block = block.superblock
    return block.function if block is not None else None


def short_name(signature: str) -> str:
    """A kernel's name without namespaces or arguments, shortened as ROCgdb does."""
    depth, bare = 0, ""
    for character in signature:
        depth += character in "<("
        bare += "" if depth else character
        depth -= character in ">)"
    name = bare.split("::")[-1].split()[-1]
    if len(name) <= LONGEST_NAME:
        return name
    # libiberty's string hash, with its two halves folded together.
    whole = 0
    for byte in name.encode():
        whole = (whole * 67 + byte - 113) % 2**32
    high, low = divmod(whole, 2**16)
    return f"{name[:11]}-{high ^ low:04x}"


def slots() -> dict[int, Wave | None]:
    """The selected inferior's wave threads by LWP. One that is between two waves gives None."""
    runtime = process.runtime()
    if runtime is None:
        return {}
    return {
        record["lwp"]: Wave(runtime, queue, record) if record["number"] else None
        for queue in runtime.queues()
        for record in runtime.read_many("Wave", queue["waves"], queue["wave_count"])
    }


def selected_thread() -> gdb.InferiorThread | None:
    try:
        thread = gdb.selected_thread()
    except SystemError:  # What gdb 13 raises when the selected thread has exited.
        return None
    return thread if thread is not None and thread.is_valid() and not thread.is_exited() else None


def current() -> Wave | None:
    """The selected thread's wave."""
    thread = selected_thread()
    if thread is None:
        return None
    try:
        return slots().get(thread.ptid[1])
    except gdb.MemoryError:
        if thread.is_running():  # Its process has exited, and gdb has yet to hear of it.
            return None
        raise
