"""What is said to a person, whether on a terminal, in a report or on the page."""

import re
from collections.abc import Sequence

# Control characters, line separators, what reorders text, and what is no character at all.
UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out, as escapes, the characters that a terminal would act on."""
    return text if text.isprintable() else UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def listed(names: Sequence[str], most: int | None = None) -> str:
    """As a sentence lists them: a, b and c."""
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
