"""The names of columns and keys, as they are compared and as they are given to a flag."""

import shlex


def plain_name(name: str) -> str:
    return name.strip(" \t\ufeff\xa0\"'#").casefold()


def flag_with(flag: str, value: str) -> str:
    """Write a flag and its value so that they can be pasted into a shell."""
    return f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
