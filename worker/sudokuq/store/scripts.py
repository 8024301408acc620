"""The Lua scripts. Each change of state is one of them, and so is atomic."""

from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import NamedTuple

_BASE = ("keys", "parcels", "records")
_LIBRARIES = {
    "accept": (*_BASE, "admission"),
    "adopt": (*_BASE, "admission"),
    "claim": _BASE,
    "finish": (*_BASE, "recovery"),
    "abandon": (*_BASE, "recovery"),
    "sweep": (*_BASE, "recovery"),
    "cancel": _BASE,
    "overview": _BASE,
    "rows": ("keys",),
    "heartbeat": ("keys",),
    "set_aside": ("keys",),
}
_FRAME = "{libraries}\nlocal reply = (function()\n{body}\nend)()\nsave_totals()\nreturn reply\n"


class Script(NamedTuple):
    source: str
    sha: str


@cache
def script(name: str) -> Script:
    """Redis has no `require`, so a script is sent with its libraries in front of it."""
    folder = files(__package__) / "lua"
    libraries = [(folder / "lib" / f"{lib}.lua").read_text("utf-8") for lib in _LIBRARIES[name]]
    body = (folder / f"{name}.lua").read_text("utf-8")
    source = _FRAME.format(libraries="\n".join(libraries), body=body)
    return Script(source, sha1(source.encode(), usedforsecurity=False).hexdigest())
