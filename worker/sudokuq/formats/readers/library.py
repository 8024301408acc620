"""HoDoKu's library: `:0000:x:board:...` a line, where `+` marks a value that a player placed."""

import re
from collections.abc import Iterator

from sudokuq.formats.candidates import as_item
from sudokuq.formats.findings import Entry, Found, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.lines import LineReader
from sudokuq.formats.source import Source

_LINE = re.compile(r"\s*:(\d{4}[^:]{0,9}:[^:]{0,9}):((?:\+?[\d.]){81}):[^:]*+(?::[^:]*+){0,4}")
_PLACED = re.compile(r"\+\d")


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    if not any(map(_LINE.fullmatch, source.sample)):
        return None
    others = LineReader(options, [line.replace("+", "") for line in source.sample])
    return Reading("HoDoKu library lines", _read(source, others))


def _read(source: Source, others: LineReader) -> Iterator[Found]:
    for number, line in source.lines():
        if found := _LINE.fullmatch(line):
            ref, board = found.groups()
            puzzle = _PLACED.sub(".", board) if "+" in board else None
            yield Entry(number, as_item(board.replace("+", ""), puzzle, ref.strip(":")))
        else:
            yield from others.read_line(number, line)
