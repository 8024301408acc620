"""Grids that are drawn with lines, in ASCII or in Unicode's box-drawing characters."""

import re

from sudokuq.core.board import MIN_SIZE

BARS = "|¦│┃║╎╏┆┇┊┋"

_BAR = re.compile(f"[{BARS}]")
_BOX_LINE = re.compile(r"(?=.*([-=\u2500-\u257f]|\*\*|__))[-=+*_.:'|!~\s\u2500-\u257f]+")


def is_box_line(line: str) -> bool:
    """A line of drawing. It may also be a row with no givens, if its dashes are blanks."""
    return _BOX_LINE.fullmatch(line) is not None and not re.search(r"\.\s*\.", with_blanks(line))


def with_blanks(line: str) -> str:
    """Put a dot in each empty cell of a row that has bars around its cells, or its boxes."""
    if not _BAR.match(line := line.strip()) or line[-1] not in BARS:
        return line
    parts = [part for part in _BAR.split(line) if part]
    if len(parts) >= MIN_SIZE and all(len(part.strip()) <= 2 for part in parts):
        return " ".join(part.strip() or "." for part in parts)
    widths = set(map(len, parts))
    if len(parts) < MIN_SIZE and widths in ({5}, {7}) and not any(p[::2].strip() for p in parts):
        return "".join(part[1::2] for part in parts).replace(" ", ".")
    return line
