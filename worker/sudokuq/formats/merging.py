"""Combine the rules that a board gets from several places, such as its job and --rules."""

import json
from collections.abc import Mapping
from typing import Any

_LAYOUTS = ("box", "regions")


def merge_rules(own: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    """Return a board's `own` rules with `more` added to them.

    Lists, such as `cages`, are joined without repeats. Any other rule is taken from `more` only if
    `own` lacks it or has it off. A board has only one layout, so if `own` has `box` or `regions`,
    neither is taken from `more`.
    """
    merged = {**own}
    has_layout = any(own.get(name) for name in _LAYOUTS)
    for name, value in more.items():
        own_value = own.get(name)
        if name in _LAYOUTS and has_layout:
            continue
        if own_value is None or own_value is False:
            merged[name] = value
        elif isinstance(own_value, list | tuple) and isinstance(value, list | tuple):
            known = set(map(_comparison_key, own_value))
            merged[name] = [
                *own_value,
                *(each for each in value if _comparison_key(each) not in known),
            ]
    return merged


def with_rules(item: Any, more: Any) -> Any:
    """Return a batch item with `more` added to its rules.

    If either set of rules is malformed, it is kept, so that the board gets an error when it is
    parsed.
    """
    if not more:
        return item
    fields = item if isinstance(item, dict) else {"board": item}
    own = fields.get("rules")
    if isinstance(own, dict) and isinstance(more, dict):
        return fields | {"rules": merge_rules(own, more)}
    if own and isinstance(more, dict):
        return fields  # Its own rules are malformed.
    return fields | {"rules": more}


def _comparison_key(rule: Any) -> str:
    """Return text that is the same for equal rules, which are not hashable themselves."""
    return json.dumps(rule, sort_keys=True, default=str)
