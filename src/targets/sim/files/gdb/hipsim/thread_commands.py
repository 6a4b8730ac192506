"""`info threads` and the `thread` commands, which replace gdb's own so as to show waves."""

from __future__ import annotations

import gdb

from . import selection, text, waves
from .waves import Wave

_given_names: dict[int, str] = {}


class Entry:
    """A host thread or a wave."""

    def __init__(self, thread: gdb.InferiorThread, wave: Wave | None) -> None:
        self.thread = thread
        self.wave = wave
        self.number = text.thread_number(thread)
        self.given_name = _given_names.get(thread.global_num)
        self.target_id = wave.target_id() if wave else _host_id(thread)
        self.target_name = wave.name() if wave else thread.name
        self.name = self.given_name or self.target_name
        self.title = f'{self.target_id} "{self.name}"' if self.name else self.target_id


def _host_id(thread: gdb.InferiorThread) -> str:
    try:
        handle = int.from_bytes(thread.handle(), "little")
    except RuntimeError:
        return f"process {thread.ptid[1]}"
    return f"Thread {handle:#x} (LWP {thread.ptid[1]})"


def entries() -> list[Entry]:
    """In ascending order. Threads that wait for their next wave are left out."""
    found = []
    with selection.Preserved():
        for inferior in sorted(gdb.inferiors(), key=lambda each: each.num):
            threads = sorted(inferior.threads(), key=lambda each: each.num)
            threads = [thread for thread in threads if not thread.is_exited()]
            if threads:
                threads[0].switch()
                try:
                    slots = waves.slots()
                except gdb.MemoryError:  # The process is exiting.
                    continue
                found += [
                    Entry(thread, slots.get(thread.ptid[1]))
                    for thread in threads
                    if slots.get(thread.ptid[1], True)
                ]
    return found


def _parse_id(word: str) -> tuple[int, range | None]:
    """`3`, `2.3`, `2.1-4` or `2.*`."""
    inferior, _, threads = word.rpartition(".")
    try:
        owner = text.number(inferior) if inferior else gdb.selected_inferior().num
        return owner, None if threads == "*" else text.numbers(threads)
    except gdb.GdbError as error:
        if str(error).startswith("Arguments"):
            raise gdb.GdbError(f"Invalid thread ID: {word}") from None
        raise


def _matching(candidates: list[Entry], word: str) -> list[Entry]:
    inferior, numbers = _parse_id(word)
    return [
        entry
        for entry in candidates
        if entry.thread.inferior.num == inferior
        and (numbers is None or entry.thread.num in numbers)
    ]


def _frame_of(entry: Entry) -> str:
    """One thread that cannot be read, as when it is dying, must not cost the whole table."""
    try:
        entry.thread.switch()
        selection.show(entry.wave)
        return "(running)" if entry.thread.is_running() else text.innermost_frame()
    except gdb.error as error:
        return f"<error: {error}>"


def info_threads(argument: str) -> None:
    """List host threads and waves.
    Usage: info threads [-gid] [ID]..."""
    options, ids = text.take_options(argument, ["-gid"])
    shown = entries()
    if ids:
        wanted = [entry for word in ids.split() for entry in _matching(shown, word)]
        shown = [entry for entry in shown if entry in wanted]
    if not shown:
        gdb.write(f"No threads match '{ids}'.\n" if ids else "No threads.\n")
        return

    current, rows = waves.selected_thread(), []
    with selection.Preserved():
        for entry in shown:
            frame = _frame_of(entry)
            ids_shown = [entry.number, str(entry.thread.global_num)][: 1 + len(options)]
            rows.append([text.star(entry.thread == current), *ids_shown, entry.title, frame])
    id_columns = [("Id", 4), ("GId", 4)][: 1 + len(options)]
    text.table([*id_columns, ("Target Id", -17), ("Frame", 1)], rows)
    if current is None and not ids:
        gdb.write("\nNo selected thread.  See `help thread'.\n")


def thread(argument: str) -> None:
    """Select a host thread or a wave, or name the selected one.
    Usage: thread [ID]"""
    if not argument:
        current, wave = text.require_thread("No thread selected"), waves.current()
        number = text.thread_number(current)
        if wave:
            lane = wave.selected_lane
            gdb.write(f"[Current thread is {number}, lane {lane} ({wave.lane_id(lane)})]\n")
        else:
            gdb.write(f"[Current thread is {number} ({_host_id(current)})]\n")
        return
    found = _matching(entries(), argument)
    if len(found) != 1:
        raise gdb.GdbError(f"{'Invalid thread ID:' if found else 'Unknown thread'} {argument}.")
    chosen = selection.user.thread = found[0].thread
    wave = selection.switch(chosen)
    if wave:
        text.announce(chosen, wave)
        return
    gdb.write(f"[Switching to thread {found[0].number} ({found[0].target_id})]")
    gdb.write("(running)\n" if chosen.is_running() else "\n")
    if chosen.is_stopped():
        gdb.execute("frame")


def thread_apply(argument: str) -> None:
    """Run a command on host threads, and on lane 0 of waves.
    Usage: thread apply all [-ascending] [-q] [-c | -s] COMMAND
           thread apply ID... [-q] [-c | -s] COMMAND"""
    if not argument:
        raise gdb.GdbError("Please specify a thread ID list")
    ids, rest = text.take_all_or_ids(argument)
    options, command = text.take_options(rest, ["-ascending", *text.Application.OPTIONS])
    if not command:
        place = "following the thread ID list" if ids else "at the end of 'thread apply all'"
        raise gdb.GdbError(f"Please specify a command {place}")
    application = text.Application("thread apply" if ids else "thread apply all", options, command)

    everyone = entries()
    chosen = [] if ids else everyone[:: 1 if "-ascending" in options else -1]
    for word in ids:
        chosen += _matching(everyone, word)
        if not _matching(everyone, word):
            text.warn(f"Unknown thread {word}")
    with selection.Preserved():
        for entry in chosen:
            if entry.thread.is_valid():
                entry.thread.switch()
                wave = waves.current()
                if wave:
                    wave.record.store("selected_lane", 0)
                selection.show(wave)
                application.run(f"Thread {entry.number} ({entry.title})")


def thread_find(argument: str) -> None:
    """Find threads and lanes by name or target id.
    Usage: thread find REGEXP"""
    matches, found = text.matcher(argument), []
    with selection.Preserved():
        for entry in entries():
            entry.thread.switch()
            who = f"Thread {entry.number}"
            facts = [(who, "name", entry.given_name), (who, "target name", entry.target_name)]
            if entry.wave:
                lanes = range(entry.wave.lane_count)
                facts += [(f"{who}, lane {n}", "target id", entry.wave.lane_id(n)) for n in lanes]
            else:
                facts.append((who, "target id", entry.target_id))
            found += [
                f"{owner} has {kind} '{value}'"
                for owner, kind, value in facts
                if value and matches(value)
            ]
    gdb.write("\n".join(found or [f"No threads match '{argument}'"]) + "\n")


def thread_name(argument: str) -> None:
    """Name the current thread, or remove its name.
    Usage: thread name [NAME]"""
    current = text.require_thread("No thread selected")
    current.name = argument or None
    _given_names[current.global_num] = argument


def install() -> None:
    text.define("info threads", info_threads, text.STATUS)
    text.define("thread", thread, text.RUNNING, prefix=True)
    text.define("thread apply", thread_apply, text.RUNNING)
    text.define("thread find", thread_find, text.RUNNING)
    text.define("thread name", thread_name, text.RUNNING)
    gdb.events.new_thread.connect(lambda new: _given_names.pop(new.inferior_thread.global_num, ""))
