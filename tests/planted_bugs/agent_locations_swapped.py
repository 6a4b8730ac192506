"""The agents' places on the bus are listed in reverse."""

from hipsim import device_commands

real = device_commands._print


def swapped(kind, ids, columns, rows):
    if kind == "agents":
        rows = [[*row[:-1], other[-1]] for row, other in zip(rows, reversed(rows))]
    real(kind, ids, columns, rows)


device_commands._print = swapped
