"""Read the saved games of the program SadMan Sudoku.

    [Puzzle]
    53..7....
    ...
    [State]
    534.7....
    ...

The player's `[State]` is judged, with the `[Puzzle]` as its givens. Sections of pencil marks and
colours are skipped.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from sudokuq.formats.findings import Damaged, FoundBoard, Reading
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.grids import GridReader
from sudokuq.formats.source import Source

_HEADING = re.compile(r"\s*\[([A-Za-z][A-Za-z ]{3,30})\]\s*")
# In the heading of a section that holds the player's notes and not a board.
_NOTES_SECTION = re.compile("pencil|mark|colou?r|candidate")
# A letter that is not a hex digit, since colours may be written in hex.
_NON_HEX_LETTER = re.compile("[g-z]", re.IGNORECASE)


def recognise(source: Source, options: ReadOptions) -> Reading | None:
    """Return a reading if the file has a `[Puzzle]` and another of SadMan's sections."""
    names = [name for line in source.sample if (name := _heading(line))]
    if "puzzle" not in names or not any(n == "state" or _NOTES_SECTION.search(n) for n in names):
        return None
    return Reading("SadMan sections", _read(source, GridReader(options, options.known_size or 9)))


def _heading(line: str) -> str | None:
    """Return the name in a line such as `[Puzzle]`, in lower case, or None for any other line."""
    return found[1].lower() if (found := _HEADING.fullmatch(line)) else None


def _read(source: Source, grids: GridReader) -> Iterator[FoundBoard | Damaged]:
    """Yield the boards, joining each puzzle with the state that follows it."""
    puzzle: FoundBoard | None = None  # Held back, in case a state follows.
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
    """Yield each board with the name of the section that it is in."""
    section = ""

    def section_of(line: tuple[int, str]) -> str:
        nonlocal section
        section = _heading(line[1]) or section
        return section

    for name, lines in groupby(source.lines(), section_of):
        wanted = filter(_is_more_than_notes if _NOTES_SECTION.search(name) else None, lines)
        yield from ((name, found) for found in grids.read(wanted))


def _is_more_than_notes(line: tuple[int, str]) -> bool:
    """Whether a line in a section of notes has words, which may state a rule."""
    return _NON_HEX_LETTER.search(line[1]) is not None and not _heading(line[1])
