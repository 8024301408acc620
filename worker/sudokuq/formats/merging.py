"""Combine the rules that a board gets from several places, so that none of them is lost."""

import json
from collections.abc import Mapping
from typing import Any

_LAYOUTS = ("box", "regions")


def merge_rules(own: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """Return the rules of both. A board has only one layout, so `own` decides that if it can."""
    merged = {**own}
    has_layout = any(own.get(name) for name in _LAYOUTS)
    for name, value in more.items():
        mine = own.get(name)
        if name in _LAYOUTS and has_layout:
            continue
        if mine is None or mine is False:
            merged[name] = value
        elif isinstance(mine, list | tuple) and isinstance(value, list | tuple):
            known = set(map(_identity, mine))
            merged[name] = [*mine, *(each for each in value if _identity(each) not in known)]
    return merged


def with_rules(item: Any, more: Any) -> Any:
    """Return a batch item with `more` added to its rules. Malformed rules stay malformed."""
    if not more:
        return item
    fields = item if isinstance(item, dict) else {"board": item}
    own = fields.get("rules")
    if isinstance(own, dict) and isinstance(more, dict):
        return fields | {"rules": merge_rules(own, more)}
    return fields if own and isinstance(more, dict) else fields | {"rules": more}


def _identity(rule: Any) -> str:
    return json.dumps(rule, sort_keys=True, default=str)
