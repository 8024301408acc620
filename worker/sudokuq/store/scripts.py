"""The Lua scripts. Each change of state is one of them, and so is atomic."""

import re
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import NamedTuple

# Each library may use those before it.
_LIBRARIES = (
    "base",
    "tasks",
    "turns",
    "messages",
    "memory",
    "records",
    "jobs",
    "recovery",
    "admission",
    "format1",
)
_FRAME = """{libraries}
local reply = (function()
{body}
end)()
balance_messages()
save_totals()
return reply
"""
_COMMENT = re.compile(r"^ *--.*\n", re.MULTILINE)
_FUNCTION = re.compile(r"(^local function .*?^end$)", re.MULTILINE | re.DOTALL)


class Script(NamedTuple):
    source: str
    sha: str


@cache
def script(name: str) -> Script:
    """Redis has no `require`, so a script is sent with the libraries in front of it."""
    folder = files(__package__) / "lua"
    libraries = [(folder / "lib" / f"{lib}.lua").read_text("utf-8") for lib in _LIBRARIES]
    body = (folder / f"{name}.lua").read_text("utf-8")
    source = _without_unused_functions(_FRAME.format(libraries="\n".join(libraries), body=body))
    return Script(source, sha1(source.encode(), usedforsecurity=False).hexdigest())


def _without_unused_functions(source: str) -> str:
    """Redis makes each function anew at each call, which can cost more than the call's own work."""
    kept: list[str] = []
    used: set[str] = set()
    for piece in reversed(_FUNCTION.split(_COMMENT.sub("", source))):
        words = re.findall(r"\w+", piece)
        if not piece.startswith("local function") or words[2] in used:
            kept.append(piece)
            used.update(words)
    return "".join(reversed(kept))
