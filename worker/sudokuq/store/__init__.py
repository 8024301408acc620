"""Jobs in Redis: their records, the tasks that workers claim, and their results.

Each change of state is one Lua script in lua/, and so is atomic. The functions here build a
script's arguments and read its reply. They are generators that do no I/O themselves, and a driver
from `sudokuq.redis_io` runs them. lua/lib/keys.lua lists the keys.
"""
