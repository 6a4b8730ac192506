"""Gives a stock gdb ROCgdb's view of a program that was built for `sim`."""

import os
import sys

sys.path.insert(0, os.path.dirname(__file__))

import hipsim

hipsim.install()
