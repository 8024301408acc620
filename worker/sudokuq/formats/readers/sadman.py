"""SadMan's saved games: a `[Puzzle]`, the player's `[State]`, and sections that are no boards."""

import re
from collections.abc import Iterator
from itertools import groupby

from sudokuq.formats.findings import Damaged, FoundBoard, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.grids import GridReader
from sudokuq.formats.source import Source

_HEADING = re.compile(r"\s*\[([A-Za-z][A-Za-z ]{3,30})\]\s*")
_NO_BOARD = re.compile("pencil|mark|colou?r|candidate")
_WORDS = re.compile("[g-z]", re.IGNORECASE)  # A colour may be in hex.


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    names = [name for line in source.sample if (name := _heading(line))]
    if "puzzle" not in names or not any(n == "state" or _NO_BOARD.search(n) for n in names):
        return None
    return Reading("SadMan sections", _read(source, GridReader(options, options.known_size or 9)))


def _heading(line: str) -> str | None:
    return found[1].lower() if (found := _HEADING.fullmatch(line)) else None


def _read(source: Source, grids: GridReader) -> Iterator[FoundBoard | Damaged]:
    puzzle: FoundBoard | None = None  # It waits for its state.
    for name, found in _boards_by_section(source, grids):
        if puzzle and name == "state" and isinstance(found, FoundBoard):
            found = FoundBoard(puzzle.line, {"board": found.item, "puzzle": puzzle.item})
        elif puzzle:
            yield puzzle
        puzzle = found if name == "puzzle" and isinstance(found, FoundBoard) else None
        if not puzzle:
            yield found
    if puzzle:
        yield puzzle


def _boards_by_section(
    source: Source, grids: GridReader
) -> Iterator[tuple[str, FoundBoard | Damaged]]:
    section = ""

    def section_of(line: tuple[int, str]) -> str:
        nonlocal section
        section = _heading(line[1]) or section
        return section

    for name, lines in groupby(source.lines(), section_of):
        wanted = filter(_is_more_than_notes if _NO_BOARD.search(name) else None, lines)
        yield from ((name, found) for found in grids.read(wanted))


def _is_more_than_notes(line: tuple[int, str]) -> bool:
    return _WORDS.search(line[1]) is not None and not _heading(line[1])
