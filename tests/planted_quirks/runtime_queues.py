r"""The runtime has queues of its own, and the one for DMA has no indexes to show.

Source: rocgdb/output/output_vectoraddomp.txt of github.com/mzank/debugging-gdb.
Trace: AMDGPU Queue \S+ \(QID 91\) +DMA {20,}8388608
"""

from hipsim import device_commands

print_table = device_commands._print


def with_queues(kind, ids, columns, rows):
    if kind == "queues" and rows:
        queue = rows[0][2].partition(":")[0]
        own = ["HSA", "3", "3", "4096", "0x00007ffd05100000"]
        dma = ["DMA", "", "", "8388608", "0x00007ffd05200000"]
        rows = [*rows, [" ", "91", f"{queue}:91 (QID 90)", *own]]
        rows.append([" ", "92", f"{queue}:92 (QID 91)", *dma])
    print_table(kind, ids, columns, rows)


device_commands._print = with_queues
