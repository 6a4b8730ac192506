"""Ends a wave's backtrace at its kernel, as on a GPU."""

from __future__ import annotations

import gdb
from gdb.FrameDecorator import FrameDecorator

from . import waves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Union

    from gdb.FrameDecorator import DAPFrameDecorator

    Decorator = Union[FrameDecorator, DAPFrameDecorator]


class KernelIsOutermost:
    name, priority, enabled = "hipsim", 100, True

    def filter(self, iterator: Iterator[Decorator]) -> Iterator[Decorator]:
        wave = waves.current()
        kernel = waves.kernel_of(wave.queue) if wave else None
        for decorated in iterator:
            yield PlainName(decorated.inferior_frame())
            function = decorated.inferior_frame().function()
            if kernel and function and function.value().address == kernel.value().address:
                return


class PlainName(FrameDecorator):
    """Under any filter, gdb would add the parameter types to a function's name."""

    def function(self) -> str:
        return self.inferior_frame().name() or "??"


def install() -> None:
    backtraces = KernelIsOutermost()
    gdb.frame_filters[backtraces.name] = backtraces
