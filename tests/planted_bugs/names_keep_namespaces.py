"""A wave's name keeps its kernel's namespaces."""

from hipsim import waves

waves.short_name = lambda signature: signature.split("(")[0]
