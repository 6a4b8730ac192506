"""Every wave's id names the first agent."""

from hipsim import waves

real = waves.dispatch_numbers
waves.dispatch_numbers = lambda queue: "1:" + real(queue).partition(":")[2]
