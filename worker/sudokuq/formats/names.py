"""Normalise the names of columns and keys, and quote them in the flags that errors suggest."""

import shlex


def normalise_name(name: str) -> str:
    """Return a name in lower case, without surrounding spaces, quotes, `#` or byte order mark."""
    return name.strip(" \t\ufeff\xa0\"'#").casefold()


def flag_with(flag: str, value: str) -> str:
    """Write a flag and its value so that they can be pasted into a shell."""
    return f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
