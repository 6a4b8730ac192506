"""Reads the runtime's records (runtime/state.h) from the selected inferior."""

from __future__ import annotations

import struct

import gdb

WORD = 8
FINISHED = 2


class Layout:
    """Where the words of one C++ structure lie, from its debug information."""

    def __init__(self, structure: gdb.Type) -> None:
        self.size = structure.sizeof
        self.fields = {
            str(field.name): (field.bitpos or 0) // 8 // WORD for field in structure.fields()
        }


class Record:
    """A copy of one structure."""

    def __init__(self, layout: Layout, address: int, data: bytes) -> None:
        self.layout = layout
        self.address = address
        self.words: list[int] = list(struct.unpack(f"{layout.size // WORD}Q", data))

    def __getitem__(self, name: str) -> int:
        return self.words[self.layout.fields[name]]

    def array(self, name: str, length: int) -> list[int]:
        start = self.layout.fields[name]
        return self.words[start : start + length]

    def store(self, name: str, *values: int) -> None:
        start = self.layout.fields[name]
        self.words[start : start + len(values)] = values
        write_words(self.address + start * WORD, *values)


class Runtime:
    """The runtime that is linked into one program."""

    def __init__(self, state: gdb.Symbol) -> None:
        self.state_address = address_of(state)
        self.layouts = {
            name: Layout(gdb.lookup_type(f"hipsim::{name}"))
            for name in ("State", "Queue", "Wave", "Cpu", "Lane")
        }

    def read_many(self, kind: str, address: int, count: int) -> list[Record]:
        layout = self.layouts[kind]
        size = layout.size
        data = read(address, size * count) if count else b""
        return [
            Record(layout, address + start, data[start : start + size])
            for start in range(0, len(data), size)
        ]

    def read(self, kind: str, address: int) -> Record:
        return self.read_many(kind, address, 1)[0]

    def state(self) -> Record:
        return self.read("State", self.state_address)

    def queues(self) -> list[Record]:
        queues = []
        address = self.state()["queues"]
        while address:
            queues.append(self.read("Queue", address))
            address = queues[-1]["next"]
        return queues


_runtimes: dict[gdb.Progspace, Runtime | None] = {}


def runtime() -> Runtime | None:
    """None without a process, or for a program that was not built for `sim`."""
    inferior = gdb.selected_inferior()
    if not inferior.pid:
        return None
    if inferior.progspace not in _runtimes:
        state = gdb.lookup_global_symbol("hipsim_state")
        _runtimes[inferior.progspace] = Runtime(state) if state else None
    return _runtimes[inferior.progspace]


def address_of(symbol: gdb.Symbol) -> int:
    address = symbol.value().address
    return 0 if address is None else int(address)


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def read_words(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"{count}Q", read(address, count * WORD))


def write(address: int, data: bytes) -> None:
    gdb.selected_inferior().write_memory(address, data)


def write_words(address: int, *values: int) -> None:
    write(address, struct.pack(f"{len(values)}Q", *values))


def _forget(_event: object) -> None:
    _runtimes.clear()


# A new run or an `exec` moves the program, and either loads a new file.
gdb.events.new_objfile.connect(_forget)
gdb.events.exited.connect(_forget)
