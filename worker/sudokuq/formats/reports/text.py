"""Rows and users' text, made safe for a terminal."""

import re
from collections.abc import Mapping

from pydantic_core import to_json

from sudokuq.models import Row, Verdict

# Control characters, line separators, what reorders text, and what is no character at all.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out, as escapes, the characters that a terminal would act on."""
    return text if text.isprintable() else _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def json_line(row: Row, line: int | None, extra: Mapping[str, object]) -> str:
    """The row as one JSON object, with no line end."""
    fields = {"line": None, "ref": None, **vars(row), **(row.model_extra or {})}
    fields["line"] = line
    del fields["index"]
    try:
        text = to_json(fields | dict(extra)).decode()
    except ValueError:
        # A file's name need not be valid Unicode.
        names = {key: printable(value) for key, value in extra.items() if isinstance(value, str)}
        text = to_json({**fields, **extra, **names}).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def in_a_word(verdict: Verdict) -> str:
    return "solved" if verdict.solved else "valid" if verdict.valid else "invalid"
