"""Small helpers for text that a person reads on a terminal, in a report or on the web page."""

import re
from collections.abc import Sequence

# Matches a character that could disturb the display if it were printed as it is: a control
# character, a line or paragraph separator, a mark that changes the direction of text, a lone
# surrogate, or one of the noncharacters U+FFFE and U+FFFF.
UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Return `text` with each UNSAFE character replaced by its Python escape sequence."""
    return text if text.isprintable() else UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def join_names(names: Sequence[str], limit: int | None = None) -> str:
    """Join names as a sentence does: "a, b and c". A list longer than `limit` ends "and 5 more"."""
    if limit and len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 board" or "1,200 boards"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
