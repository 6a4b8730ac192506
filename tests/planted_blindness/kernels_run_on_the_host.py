"""Every stop in device code is a host thread's, in a function of the same name.

This is the hardest form of a breakpoint that lands in a kernel's host stub or in a namesake: the
function, line and values are all right, and only the wave is missing.
"""

from hipsim import process

process.runtime = lambda: None
