"""A dispatch's sizes are printed in the wrong order."""

from hipsim import process

real = process.Record.array
process.Record.array = lambda record, name, length: real(record, name, length)[
    :: -1 if name == "group_size" else 1
]
