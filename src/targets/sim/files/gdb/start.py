"""Gives a stock gdb ROCgdb's view of a program that was built for `sim`."""

import gc
import os
import sys

sys.path.insert(0, os.path.dirname(__file__))

import hipsim

hipsim.install()
# Python would search all that is loaded so far for garbage, several times, as gdb quits.
gc.freeze()
