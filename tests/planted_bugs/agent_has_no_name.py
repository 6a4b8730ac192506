"""An agent is named by its PCI ids, as when the list of names is missing."""

from hipsim import device_commands

real = device_commands._print


def nameless(kind, ids, columns, rows):
    if kind == "agents":
        rows = [[*row[:-4], "Device 1002:74a1", *row[-3:]] for row in rows]
    real(kind, ids, columns, rows)


device_commands._print = nameless
