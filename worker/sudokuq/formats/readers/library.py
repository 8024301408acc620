"""HoDoKu's library: `:0000:x:board:...` a line, where `+` marks a value that a player placed."""

import re
from collections.abc import Iterator

from sudokuq.errors import MalformedJob
from sudokuq.formats.candidates import as_item
from sudokuq.formats.findings import Damaged, Found, FoundBoard, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.lines import LineReader
from sudokuq.formats.source import Source

_LINE = re.compile(r"\s*:(\d{4}[^:]{0,9}:[^:]{0,9}):((?:\+?[\d.]){81}):([^:]*+(?::[^:]*+){0,4})")
_CANDIDATE = re.compile(r"\b\d{3}\b")  # A value, a row and a column.
_PLACED = re.compile(r"\+\d")


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    if not any(map(_LINE.fullmatch, source.sample)):
        return None
    others = LineReader(options, [line.replace("+", "") for line in source.sample])
    return Reading("HoDoKu library lines", _read(source, others))


def _read(source: Source, others: LineReader) -> Iterator[Found]:
    for number, line in source.lines():
        if not (found := _LINE.fullmatch(line)):
            yield from others.read_line(number, line)
            continue
        ref, board, rest = found.groups()
        puzzle = _PLACED.sub(".", board) if "+" in board else None
        try:
            others.tails.check_labels(_CANDIDATE.sub("", rest))
        except MalformedJob as error:
            yield Damaged(number, error, ref.strip(":"))
        else:
            yield FoundBoard(number, as_item(board.replace("+", ""), puzzle, ref.strip(":")))
