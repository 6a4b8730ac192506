"""A wave's exception goes to the runtime with no stop."""

import gdb

gdb.execute("handle SIGFPE SIGILL nostop noprint", to_string=True)
