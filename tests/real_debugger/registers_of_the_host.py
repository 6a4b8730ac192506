"""The register table is the host's, whatever architecture was set."""

import gdb

gdb.execute("define maintenance print hook-registers\nset architecture auto\nend")
