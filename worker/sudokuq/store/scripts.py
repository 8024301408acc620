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
    "listing",
    "webhooks",
    "records",
    "jobs",
    "recovery",
    "limits",
    "admission",
    "format1",
    "reports",
    "hub",
)
_FRAME = """local IS_PARTITION = {is_partition}
{libraries}
local reply = (function()
{body}
end)()
local answer = {{reply or false}}
if failures[1] then answer[2], answer[3] = false, failures end
{ending}
let_lists_expire()
save_totals()
return answer
"""
_REPORT = "spread_news()\nanswer[2] = report()"
_COMMENT = re.compile(r"^ *--.*\n", re.MULTILINE)
_FUNCTION = re.compile(r"(^local function .*?^end$)", re.MULTILINE | re.DOTALL)


class Script(NamedTuple):
    source: str
    sha: str


@cache
def script(name: str, reports: bool) -> Script:
    """Redis has no `require`, so a script is sent with the libraries in front of it.

    On a partition of a Cluster it `reports`. Elsewhere it sends Celery's messages itself.
    """
    folder = files(__package__) / "lua"
    libraries = [(folder / "lib" / f"{lib}.lua").read_text("utf-8") for lib in _LIBRARIES]
    body = (folder / f"{name}.lua").read_text("utf-8")
    whole = _FRAME.format(
        is_partition=str(reports).lower(),
        libraries="\n".join(libraries),
        body=body,
        ending=_REPORT if reports else "balance_messages()",
    )
    source = _without_unused_functions(whole)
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
