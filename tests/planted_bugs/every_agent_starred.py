"""Every agent is starred as the current one."""

from hipsim import device_commands

device_commands._star = lambda _field, _value: "*"
