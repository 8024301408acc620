"""Read the library format of the Sudoku program HoDoKu, which has a board on each line.

    :0000:x:5.+3..7....(81 cells):124 524::

Each line is an example of a solving technique. Between its colons are the technique's code
(`0000`), the values that the technique is about (`x`), the board, and further fields. Those list
candidates (pencil marks: a possible value for one cell), which this reader skips.

In the board, a `+` marks a value that the player placed. The other values are the givens.
"""

import re
from collections.abc import Iterator

from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import as_item
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.lines import LineReader
from sudokuq.formats.source import Source

# Captures the technique's code and values (together used as the ref), the board, and up to five
# further fields.
_LINE = re.compile(r"\s*:(\d{4}[^:]{0,9}:[^:]{0,9}):((?:\+?[\d.]){81}):([^:]*+(?::[^:]*+){0,4})")
# In the further fields, three digits are a candidate's value, row and column.
_CANDIDATE = re.compile(r"\b\d{3}\b")
_PLACED = re.compile(r"\+\d")


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if any of the first lines is in HoDoKu's format."""
    if not any(map(_LINE.fullmatch, source.sample)):
        return None
    line_reader = LineReader(options, [line.replace("+", "") for line in source.sample])
    return Reading("HoDoKu library lines", _read(source, line_reader))


def _read(source: Source, line_reader: LineReader) -> Iterator[Found]:
    """Yield the boards. `line_reader` reads the lines that are not in HoDoKu's format."""
    for number, line in source.lines():
        if not (found := _LINE.fullmatch(line)):
            yield from line_reader.read_line(number, line)
            continue
        ref, board, rest = found.groups()
        puzzle = _PLACED.sub(".", board) if "+" in board else None
        try:
            line_reader.tails.check_labels(_CANDIDATE.sub("", rest))
        except MalformedJob as error:
            yield Damaged(number, error, ref.strip(":"))
        else:
            yield FoundBoard(number, as_item(board.replace("+", ""), puzzle, ref.strip(":")))
