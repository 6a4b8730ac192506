r"""`info dispatches` has the `Cluster` column of ROCm 10.2, and other fences.

Source: docs/quick-reference/essential-commands.rst of github.com/ROCm/ROCgdb-docs.
Trace: Grid +Cluster +Workgroup
"""

from hipsim import device_commands

print_table = device_commands._print


def with_clusters(kind, ids, columns, rows):
    if kind == "dispatches":
        columns = [*columns[:3], ("Cluster", -7), *columns[3:]]
        rows = [[*row[:4], "-", *row[4:]] for row in rows]
    print_table(kind, ids, columns, rows)


device_commands._print = with_clusters
device_commands.FENCE = "Aa|Ra"
