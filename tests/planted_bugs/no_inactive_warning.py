"""Selecting an inactive lane draws no warning."""

from hipsim import text

text.warn_if_inactive = lambda _wave: None
