"""What the commands share: their definition, their arguments and ROCgdb's layout."""

from __future__ import annotations

import gdb

from . import waves
from .waves import Wave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

STATUS, RUNNING = gdb.COMMAND_STATUS, gdb.COMMAND_RUNNING


def define(name: str, body: Callable[[str], None], kind: int, prefix: bool = False) -> None:
    class Command(gdb.Command):
        __doc__ = body.__doc__

        def invoke(self, argument: str, from_tty: bool) -> None:
            try:
                body(argument.strip())
            except gdb.error as error:
                raise gdb.GdbError(str(error)) from None

    Command(name, kind, gdb.COMPLETE_NONE, prefix)


def table(columns: list[tuple[str, int]], rows: list[list[str]], pad_last: bool = False) -> None:
    """A row's first cell is its `*`. A column of width -N grows from N to fit its cells."""
    widths = [
        width if width >= 0 else max([-width, *(len(row[place + 1]) for row in rows)])
        for place, (_, width) in enumerate(columns)
    ]

    def line(cells: list[str]) -> str:
        return "".join(f"{cell:<{width}} " for cell, width in zip(cells, [1, *widths]))

    lines = [line([" ", *(title for title, _ in columns)])]
    lines += [line(row) if pad_last else line(row[:-1]) + row[-1] for row in rows]
    gdb.write("\n".join(lines) + "\n")


def star(is_current: bool) -> str:
    return "*" if is_current else " "


def warn(message: str) -> None:
    gdb.flush()
    gdb.write(f"warning: {message}\n", gdb.STDERR)


def number(word: str) -> int:
    if word.startswith("-"):
        raise gdb.GdbError("negative value")
    if word.isdigit():
        return int(word)
    if word.startswith("$"):
        value = gdb.parse_and_eval(word)
        if value.type.strip_typedefs().code == gdb.TYPE_CODE_INT:
            return number(str(int(value)))
    raise gdb.GdbError("Arguments must be numbers or '$' variables.")


def numbers(word: str) -> range:
    """`3`, `0-2` or `$first-$last`."""
    first, dash, last = word.partition("-")
    start = number(first or word)
    end = number(last) if dash else start
    if end < start:
        raise gdb.GdbError("inverted range")
    return range(start, end + 1)


def id_filter(words: list[str]) -> Callable[[int], bool]:
    ranges = [numbers(word) for word in words]
    return lambda candidate: not ranges or any(candidate in each for each in ranges)


def split_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(None, 1) or [""]
    return first, "".join(rest)


def take_ids(text: str) -> tuple[list[str], str]:
    ids = []
    while text[:1].isdigit() or text[:1] in ("$", "*") or (text[:1] == "-" and text[1:2].isdigit()):
        word, text = split_word(text)
        ids.append(word)
    return ids, text


def take_all_or_ids(argument: str) -> tuple[list[str], str]:
    """No ids stand for `all`."""
    first, rest = split_word(argument)
    if first == "all":
        return [], rest
    ids, rest = take_ids(argument)
    if not ids:
        raise gdb.GdbError(f"Invalid thread ID: {argument}")
    return ids, rest


def take_options(text: str, known: list[str]) -> tuple[set[str], str]:
    """Options may be shortened, and `--` ends them."""
    options: set[str] = set()
    while text.startswith("-"):
        word, rest = split_word(text)
        if word == "--":
            return options, rest
        matches = [option for option in known if option.startswith(word)]
        if len(matches) != 1:
            raise gdb.GdbError(f"{'Ambiguous' if matches else 'Unrecognized'} option at: {text}")
        options.add(matches[0])
        text = rest
    return options, text


class Application:
    """The `-q`, `-c` and `-s` of `thread apply` and `lane apply`."""

    OPTIONS = ("-q", "-c", "-s")

    def __init__(self, name: str, options: set[str], command: str) -> None:
        if {"-c", "-s"} <= options:
            raise gdb.GdbError(f"{name}: -c and -s are mutually exclusive")
        self.options = options
        self.command = command

    def run(self, title: str) -> None:
        header = "" if "-q" in self.options else f"\n{title}:\n"
        try:
            output = gdb.execute(self.command, to_string=True)
        except gdb.error as error:
            if "-s" in self.options:
                return
            gdb.write(header)
            if "-c" not in self.options:
                raise
            gdb.write(f"{error}\n")
        else:
            if output or "-s" not in self.options:
                gdb.write(header + output)


def thread_number(thread: gdb.InferiorThread) -> str:
    inferiors = gdb.inferiors()
    qualified = len(inferiors) > 1 or inferiors[0].num != 1
    return f"{thread.inferior.num}.{thread.num}" if qualified else str(thread.num)


def switch_line(thread: gdb.InferiorThread, wave: Wave) -> str:
    lane = wave.selected_lane
    return f"[Switching to thread {thread_number(thread)}, lane {lane} ({wave.lane_id(lane)})]"


def announce(thread: gdb.InferiorThread, wave: Wave) -> None:
    """What `thread N` and `lane N` print."""
    if thread.is_running():
        gdb.write(switch_line(thread, wave) + "(running)\n")
        return
    gdb.write(switch_line(thread, wave) + "\n")
    warn_if_inactive(wave)
    gdb.execute("frame")


def warn_if_inactive(wave: Wave) -> None:
    if not wave.is_active(wave.selected_lane):
        warn("Current lane is inactive.")


def innermost_frame() -> str:
    """The frame without its `#0`."""
    gdb.newest_frame().select()
    text = gdb.execute("with print frame-info location -- frame", to_string=True)
    return split_word(text)[1].rstrip("\n")


def require_thread(message: str = "No thread selected.") -> gdb.InferiorThread:
    thread = waves.selected_thread()
    if thread is None:
        raise gdb.GdbError(message)
    return thread


def matcher(pattern: str) -> Callable[[str], bool]:
    """gdb's `find` commands take a POSIX basic regular expression."""
    import re  # Rarely needed, and every start of gdb would pay for it.

    if not pattern:
        raise gdb.GdbError("Command requires an argument.")
    swapped = {plain: "\\" + plain for plain in "(){}|"}
    swapped.update({escaped: plain for plain, escaped in swapped.items()})
    translated = re.sub(r"\\.|[(){}|]", lambda found: swapped.get(found[0], found[0]), pattern)
    try:
        compiled = re.compile(translated)
    except re.error as error:
        raise gdb.GdbError(f"Invalid regexp ({error}): {pattern}") from None
    return lambda text: compiled.search(text) is not None
