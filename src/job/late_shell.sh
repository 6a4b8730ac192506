#!/bin/sh
# The SHELL of a debugger that started before its lease was taken. gdb starts every program with
# `$SHELL -c COMMAND`, so this is where each learns which GPUs it may use. gdb counts the execs up
# to the program, so COMMAND is run in this same shell.
read -r _ _ choice <"$GDBCASES_GPUS_FILE" || exit
export "${choice?}" SHELL=/bin/sh
[ $# -gt 0 ] || exec /bin/sh
eval "$2"
