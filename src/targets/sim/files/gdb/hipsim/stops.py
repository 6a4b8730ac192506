"""Reports stops as ROCgdb does, and prepares a wave for each command that resumes it.

gdb cannot be made to name lanes in its own banner. So breakpoints are made silent, and their
banner is printed here. Other stops keep gdb's, and `hook-stop` chooses the lane before that.
"""

from __future__ import annotations

import gdb

from . import conditions, selection, text, thread_commands, view, waves
from .waves import Wave

SIGTRAP, SIGSEGV = 5, 11
FAULTS = (4, 6, 7, 8, 11)
LINE_STEPS = ("step", "next", "until", "advance", "finish")
INSTRUCTION_STEPS = ("stepi", "nexti")


class Session:
    def __init__(self) -> None:
        self.machine_interface = False
        # Those of the user's selection, while another thread reports a stop.
        self.variables: dict[str, int | str | None] = {}
        self.interrupted_calls: list[tuple[int, int]] = []


session = Session()


def _signal() -> int:
    try:
        return int(gdb.parse_and_eval("$_siginfo.si_signo"))
    except gdb.error:
        return 0


def _is_bad_jump(signal: int, pc: int) -> bool:
    if signal != SIGSEGV:
        return False
    return int(gdb.parse_and_eval("$_siginfo._sifields._sigfault.si_addr")) == pc


def _choose_lane(wave: Wave) -> int:
    own, signal = view.Own(wave), _signal()
    if signal != SIGTRAP and signal not in FAULTS:
        return wave.selected_lane
    has_source = gdb.find_pc_line(own.pc).symtab is not None and not gdb.solib_name(own.pc)
    has_stepped = selection.user.steps_instructions and signal == SIGTRAP
    if has_source or has_stepped or _is_bad_jump(signal, own.pc):
        view.note_stop(wave, own)
    view.note_line(wave, own)
    hit = next(iter(conditions.hits(wave).values()), None) if own.pc == wave.round.pc else None
    lanes = hit or conditions.lanes_at_breakpoint(wave, own)
    return wave.selected_lane if wave.selected_lane in lanes else lanes[0]


def before_report() -> None:
    thread, wave = waves.selected_thread(), waves.current()
    session.variables = selection.variables()
    if thread is None or wave is None:
        selection.show(None)
        return
    wave.record.store("selected_lane", _choose_lane(wave))
    if selection.user.steps_instructions and view.Own(wave).reported:
        selection.set_variables(selection.variables_of(wave, wave.selected_lane))
    else:
        selection.show(wave)
    moved = thread != selection.user.thread or any(
        selection.variables()[name] != session.variables.get(name) for name in ("_lane", "_wave_id")
    )
    if moved and not gdb.parameter("non-stop"):
        gdb.write(text.switch_line(thread, wave) + "\n")
        text.warn_if_inactive(wave)


def _lane_clause(lanes: list[int]) -> str:
    if len(lanes) == 1:
        return f"with lane {lanes[0]}, "
    starts = [lane for lane in lanes if lane - 1 not in lanes]
    ends = [lane for lane in lanes if lane + 1 not in lanes]
    runs = (str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends))
    return f"with lanes [{' '.join(runs)}], "


def _location_suffix(point: gdb.Breakpoint, inferior: gdb.Inferior, pc: int) -> str:
    """Inferiors of one program each have a location at the same address."""
    for number, location in enumerate(point.locations, start=1):
        if location.address == pc and inferior.num in location.thread_groups:
            return f".{number}"
    return ""


def _print_banner(thread: gdb.InferiorThread, point: gdb.Breakpoint) -> None:
    wave, pc = waves.current(), gdb.newest_frame().pc()
    who, number, lanes = "", str(point.number), ""
    if wave:
        own = view.Own(wave)
        pc = own.pc
        hit = conditions.hits(wave).get(point.condition or "")
        lanes = _lane_clause(hit or conditions.lanes_at_breakpoint(wave, own))
    if thread.global_num > 1 or sum(len(each.threads()) for each in gdb.inferiors()) > 1:
        who = (
            f'Thread {text.thread_number(thread)} "{thread_commands.Entry(thread, wave).name}" hit '
        )
    if len(point.locations) > 1:
        number += _location_suffix(point, thread.inferior, pc)
    kind = "Temporary breakpoint" if point.temporary else "Breakpoint"
    gdb.write(f"\n{who}{kind} {number}, {lanes}{text.innermost_frame()}\n")
    gdb.execute("with print frame-info source-line -- frame")
    gdb.execute("display")


def _after_report(event: gdb.StopEvent) -> None:
    thread = waves.selected_thread()
    selection.user.steps_instructions = False
    if thread is None:
        return
    if session.machine_interface:
        # A front end reads the frames of other threads without any command of ours.
        with selection.Preserved():
            for entry in thread_commands.entries():
                selection.switch(entry.thread)
    elif isinstance(event, gdb.BreakpointEvent):
        for point in event.breakpoints:
            if _is_reported_here(point) and not (point.commands or "").startswith("silent"):
                _print_banner(thread, point)
                break
    if gdb.parameter("non-stop") and thread != selection.user.thread:
        selection.set_variables(session.variables)
    else:
        selection.user.thread = thread
    gdb.flush()


def _is_reported_here(point: gdb.Breakpoint) -> bool:
    return not session.machine_interface and point.visible and conditions.is_on_code(point)


def _silence(point: gdb.Breakpoint) -> None:
    if _is_reported_here(point):
        point.silent = True


def before_stepping(by_instruction: bool) -> None:
    thread, wave = waves.selected_thread(), waves.current()
    selection.user.steps_instructions = by_instruction
    if thread is None or wave is None or not thread.is_stopped():
        return
    level = selection.frame_level()
    if by_instruction:
        view.restore(wave, view.Own(wave))
    else:
        view.show_for_stepping(wave, wave.selected_lane)
    selection.select_frame(level)


def follow_selection() -> None:
    """Catches what no command of ours sees, such as `inferior 2` or the program's end."""
    thread = waves.selected_thread()
    if thread != selection.user.thread:
        selection.user.thread = thread
        wave = waves.current()
        level = selection.frame_level() if wave else 0
        selection.show(wave)
        selection.select_frame(level)


def _around_function_call(event: object) -> None:
    """`print f(x)` runs as host code does, with no switch to another lane."""
    wave = waves.current()
    if wave is None:
        return
    cpu = wave.cpu()
    if isinstance(event, gdb.InferiorCallPreEvent):
        session.interrupted_calls.append((cpu["live"], cpu["viewing"]))
        live, viewing = 0, 0
    else:
        live, viewing = session.interrupted_calls.pop()
    cpu.store("live", live)
    cpu.store("viewing", viewing)


def _hook(name: str, call: str) -> None:
    gdb.execute(f"define {name}\npython __import__('hipsim').stops.{call}\nend")


def install(machine_interface: bool) -> None:
    session.machine_interface = machine_interface
    selection.show(None)
    _hook("hook-stop", "before_report()")
    _hook("hookpost-inferior", "follow_selection()")
    for command in (*LINE_STEPS, *INSTRUCTION_STEPS):
        _hook(f"hook-{command}", f"before_stepping({command in INSTRUCTION_STEPS})")
    gdb.events.breakpoint_created.connect(_silence)
    gdb.events.stop.connect(_after_report)
    gdb.events.exited.connect(lambda _event: selection.show(None))
    gdb.events.inferior_call.connect(_around_function_call)
    gdb.events.before_prompt.connect(lambda *_: follow_selection())
