r"""Queues, dispatches and waves have high numbers, and a wave's says nothing of its place.

Source: `AMDGPU Lane 6:1:1:90/0 (4,17,0)` in github.com/pelagos-consulting/HIP_Course, and
rocgdb/output/output_vectoradd.txt of github.com/mzank/debugging-gdb.
Trace: AMDGPU Lane \d+:13:4\d:10\d\d/
"""

from hipsim import process

read_field = process.Record.__getitem__


def renumbered(record, name):
    value = read_field(record, name)
    if value and name == "dispatch":
        return value + 40
    if value and name == "number":
        is_wave = "lane_count" in record.layout.fields
        return 1000 + (value ^ 5) if is_wave else value + 12
    return value


process.Record.__getitem__ = renumbered
