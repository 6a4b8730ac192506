r"""The program's GPU is the sixth of the machine, and the other five are listed too.

Source: course_material/L4_Debugging/Debugging.ipynb of github.com/pelagos-consulting/HIP_Course.
Trace: AMDGPU Lane 6:
"""

from hipsim import device_commands, process

OTHERS = 5
read_field = process.Record.__getitem__
star, print_table = device_commands._star, device_commands._print


def with_others(kind, ids, columns, rows):
    if kind == "agents" and rows:
        rows = [[mark, str(int(agent) + OTHERS), *rest] for mark, agent, *rest in rows]
        card = ["gfx90a", "Aldebaran/MI200 [Instinct MI250X/MI250]", "416", "3328"]
        for agent in range(1, OTHERS + 1):
            identity = f"AMDGPU Agent (GPUID {64140 + agent})"
            rows.append([" ", str(agent), "A", identity, *card, f"2{agent}:00.0"])
    print_table(kind, ids, columns, rows)


process.Record.__getitem__ = lambda self, name: read_field(self, name) + OTHERS * (name == "agent")
device_commands._star = lambda field, value: star(field, value + OTHERS * (field == "agent"))
device_commands._print = with_others
