"""A backtrace leaves out its fifth frame."""

from hipsim import backtraces

real = backtraces.KernelIsOutermost.filter
backtraces.KernelIsOutermost.filter = lambda self, frames: (
    frame for level, frame in enumerate(real(self, frames)) if level != 4
)
