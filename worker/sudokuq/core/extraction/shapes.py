"""Remember how lines of each shape are read, which makes reading a grid several times as fast.

A line's *shape* is the line with each digit from 1 to 9 written as 1. Which characters are cells
never depends on those digits, and the rows of a grid mostly have one shape.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sudokuq.core.board import MIN_SIZE

_DIGITS = b"123456789"
_TO_SHAPE = bytes.maketrans(_DIGITS, b"1" * len(_DIGITS))
_ALL_BUT_DIGITS = bytes(set(range(256)) - set(_DIGITS))
_MAX_SHAPES, _MAX_LINE_LENGTH = 500, 2_000


class Row(NamedTuple):
    """Cells that are written together, which may also be a whole grid.

    Unless there are enough cells for that, only the shape of `text` counts.
    """

    cells: Sequence[str]
    text: str
    paragraph: int  # The same for rows with no empty line between them.
    label: int | None = None
    is_beside_prose: bool = False


class _Pattern(NamedTuple):
    """A row of a shape. Its digits are those from `start` to `stop`, and go into any `form`."""

    start: int
    stop: int
    form: str
    row: Row


class Shapes:
    """The rows that each shape has, with None wherever there is prose."""

    def __init__(self, is_on: bool) -> None:
        self._max_length = _MAX_LINE_LENGTH if is_on else 0
        self._rows: dict[bytes, list[_Pattern | None] | None] = {}

    def learn(self, line: str, read: Callable[[str, int], list[Row | None]]) -> None:
        """Read the line's shape, and keep the result for other lines like it."""
        if len(line) > self._max_length:
            return
        shape = line.encode(errors="surrogatepass").translate(_TO_SHAPE)
        if shape in self._rows:
            return
        if len(self._rows) >= _MAX_SHAPES:
            self._rows.clear()
        self._rows[shape] = _patterns(
            read(shape.decode(errors="surrogatepass"), 0), shape.count(b"1")
        )

    def rows_like(self, line: str, paragraph: int) -> list[Row | None] | None:
        """Return the line's rows, or None if its shape is not known."""
        encoded = line.encode(errors="surrogatepass")
        if not (known := self._rows.get(encoded.translate(_TO_SHAPE))):
            return None
        digits = encoded.translate(None, _ALL_BUT_DIGITS).decode()
        rows: list[Row | None] = []
        for pattern in known:
            if not pattern:
                rows.append(None)
                continue
            start, stop, form, (_, text, _, label, is_beside_prose) = pattern
            cells = form % tuple(digits[start:stop]) if form else digits[start:stop]
            label = int(digits[start - 1]) if label == 1 else label
            own_paragraph = paragraph if label is None else 0  # Labelled rows are all in one.
            rows.append(Row(cells, text, own_paragraph, label, is_beside_prose))
        return rows


def _patterns(rows: list[Row | None], digits: int) -> list[_Pattern | None] | None:
    """Return a pattern for each row, or None unless their cells and labels have all the digits."""
    patterns: list[_Pattern | None] = []
    stop = 0
    for row in rows:
        if not row:
            patterns.append(None)
            continue
        if not isinstance(row.cells, str) or len(row.cells) >= MIN_SIZE**2:
            return None
        start = stop + (row.label == 1)
        stop = start + row.cells.count("1")
        form = row.cells.replace("1", "%s") if row.cells.strip("1") else ""
        patterns.append(_Pattern(start, stop, form, row))
    return patterns if stop == digits else None
