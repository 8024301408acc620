"""Load the Lua scripts, each together with the modules from lua/lib/ that it requires."""

from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import NamedTuple

# Redis has no `require`, so each script starts with this one. A module runs when first required.
_REQUIRE = """\
local loaders, loaded = {}, {}
local function require(name)
  loaded[name] = loaded[name] or loaders[name]()
  return loaded[name]
end
"""


class Script(NamedTuple):
    source: str
    sha: str


@cache
def load_script(name: str) -> Script:
    """Return lua/NAME.lua in the form in which it is sent to Redis."""
    main = _read(name)
    modules: dict[str, str] = {}
    wanted = _required_by(main)
    while wanted:
        if (module := wanted.pop()) not in modules:
            modules[module] = _read(f"lib/{module}")
            wanted += _required_by(modules[module])
    loaders = [f"loaders.{module} = function()\n{text}\nend\n" for module, text in modules.items()]
    source = "".join([_REQUIRE, *loaders, main])
    return Script(source, sha1(source.encode(), usedforsecurity=False).hexdigest())


def _read(name: str) -> str:
    """Return a Lua file without its lines of comment."""
    lines = (files(__package__) / "lua" / f"{name}.lua").read_text("utf-8").splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("--"))


def _required_by(source: str) -> list[str]:
    """Return each NAME for which the source has `require('NAME')`."""
    return [rest.partition("'")[0] for rest in source.split("require('")[1:]]
