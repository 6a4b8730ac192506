"""`info agents`, `info queues`, `info dispatches` and `dispatch find`."""

from __future__ import annotations

import gdb

from . import process, text, waves
from .process import Record

# A stream runs one kernel at a time, and all memory is coherent.
FENCE = "B|As|Rs"


def _print(kind: str, ids: str, columns: list[tuple[str, int]], rows: list[list[str]]) -> None:
    wanted = text.id_filter(ids.split())
    rows = sorted((row for row in rows if wanted(int(row[1]))), key=lambda row: int(row[1]))
    if rows:
        text.table(columns, rows, pad_last=True)
    elif ids:
        gdb.write(f"No active {kind} match '{ids}'.\n")
    else:
        gdb.write(f"No {kind} are currently active.\n")


def _star(field: str, value: int) -> str:
    wave = waves.current()
    return text.star(wave is not None and wave.queue[field] == value)


def _queues() -> list[Record]:
    runtime = process.runtime()
    return [queue for queue in runtime.queues() if queue["in_use"]] if runtime else []


def _dispatches() -> list[Record]:
    return [queue for queue in _queues() if queue["dispatch"] and queue["first_gate"]]


def _dispatch_id(queue: Record) -> str:
    return f"AMDGPU Dispatch {waves.dispatch_numbers(queue)} (PKID {queue['completed']})"


def _kernel_name(queue: Record) -> str:
    kernel = waves.kernel_of(queue)
    return kernel.print_name if kernel else "??"


def info_agents(argument: str) -> None:
    """List the simulated devices.
    Usage: info agents [ID]..."""
    runtime, rows = process.runtime(), []
    if runtime:
        state = runtime.state()
        capacity = [str(state["cores"]), str(state["resident_waves"])]
        for agent, gpu in enumerate(state.array("device_ids", state["device_count"]), start=1):
            identity = [f"AMDGPU Agent (GPUID {gpu})", "x86-64", "CPU simulator"]
            location = f"0000:{gpu:02x}:00.0"
            rows.append([_star("agent", agent), str(agent), "A", *identity, *capacity, location])
    columns = [("Id", -2), ("State", 5), ("Target Id", -9), ("Architecture", -12)]
    columns += [("Device Name", -11), ("Cores", 5), ("Threads", 7), ("Location", 8)]
    _print("agents", argument, columns, rows)


def info_queues(argument: str) -> None:
    """List the streams.
    Usage: info queues [ID]..."""
    rows = [
        [
            _star("number", queue["number"]),
            str(queue["number"]),
            f"AMDGPU Queue {queue['agent']}:{queue['number']} (QID {queue['number'] - 1})",
            "HSA",
            *(str(queue[field]) for field in ("completed", "submitted", "ring_bytes")),
            f"{queue['ring']:#018x}",
        ]
        for queue in _queues()
    ]
    columns = [("Id", 4), ("Target Id", -9), ("Type", 12), ("Read", 6), ("Write", 6)]
    _print("queues", argument, [*columns, ("Size", 8), ("Address", 18)], rows)


def info_dispatches(argument: str) -> None:
    """List the kernels that are running.
    Usage: info dispatches [-full] [ID]..."""
    full, ids = text.take_options(argument, ["-full"])
    columns = [("Id", 4), ("Target Id", -9), ("Grid", -4), ("Workgroup", -9), ("Fence", 7)]
    if full:
        columns += [("Address Spaces", -14), ("Kernel Descriptor", 18), ("Kernel Args", 18)]
        columns += [("Completion Signal", 18)]
    rows = []
    for queue in _dispatches():
        group = queue.array("group_size", 3)
        grid = [count * size for count, size in zip(queue.array("groups", 3), group)]
        row = [_star("dispatch", queue["dispatch"]), str(queue["dispatch"]), _dispatch_id(queue)]
        row += ["[{},{},{}]".format(*grid), "[{},{},{}]".format(*group), FENCE]
        if full:
            kernel = waves.kernel_of(queue)
            row += [
                f"Shared({queue['shared_bytes']}), Private({queue['private_bytes']})",
                f"{process.address_of(kernel) if kernel else 0:#018x}",
                f"{queue['arguments']:#018x}",
                "(nil)",
            ]
        rows.append([*row, _kernel_name(queue)])
    _print("dispatches", ids, [*columns, ("Kernel Function", 1)], rows)


def dispatch(_argument: str) -> None:
    """Commands on dispatches."""
    raise gdb.GdbError('"dispatch" must be followed by the name of a subcommand.')


def dispatch_find(argument: str) -> None:
    """Find dispatches by target id or kernel.
    Usage: dispatch find REGEXP"""
    matches = text.matcher(argument)
    found = [
        f"Dispatch {queue['dispatch']} has {kind} '{value}'"
        for queue in _dispatches()
        for kind, value in (
            ("Target Id", _dispatch_id(queue)),
            ("Kernel Function", _kernel_name(queue)),
        )
        if matches(value)
    ]
    gdb.write("\n".join(found or [f"No dispatches match '{argument}'"]) + "\n")


def install() -> None:
    text.define("info agents", info_agents, text.STATUS)
    text.define("info queues", info_queues, text.STATUS)
    text.define("info dispatches", info_dispatches, text.STATUS)
    text.define("dispatch", dispatch, text.RUNNING, prefix=True)
    text.define("dispatch find", dispatch_find, text.RUNNING)
