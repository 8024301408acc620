"""Find the givens of a chosen column of answers, where no column's name says that it has them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.marks import TEXT_BLANKS, Marks, keeps_givens
from sudokuq.formats.names import flag_with
from sudokuq.formats.parts.contents import holds_grid
from sudokuq.formats.readers.values import as_text, board_length, flat_text, size_of_first

NO_COLUMN = "none"
_PROMPT = re.compile("prompt|question|instruction|input|problem|query")


def unnamed_givens(
    rows: Sequence[Sequence[Any]], board: int, others: Mapping[int, str], marks: Marks
) -> int | None:
    """Return the first of the `others` whose puzzles the full boards in these rows all keep.

    Raises MalformedJob if there is none, but a column has puzzles that could change a verdict.
    """
    answers = [(row, _cells(row[board], marks)) for row in rows if board < len(row)]
    answers = [(row, cells) for row, cells in answers if cells and TEXT_BLANKS.isdisjoint(cells)]
    doubts = []
    for at, name in others.items():
        present = [(row[at], cells) for row, cells in answers if at < len(row)]
        pairs = [(_cells(value, marks), cells) for value, cells in present]
        kept = [keeps_givens(puzzle, cells) for puzzle, cells in pairs if _is_puzzle(puzzle)]
        if kept and all(kept):
            return at
        if kept:
            doubts.append((name, f"{flag_with('--puzzle-column', name)} to use them, or "))
        elif _PROMPT.search(name) and any(_has_grid(*pair, marks) for pair in present):
            doubts.append((name, ""))
    for name, remedy in doubts:
        raise MalformedJob(
            f"column {name[:80]!r} may hold the givens: give {remedy}"
            f"--puzzle-column {NO_COLUMN} to judge the boards without them"
        )
    return None


def _cells(value: Any, marks: Marks) -> Sequence[str]:
    return marks.cells(flat_text(value)) if board_length(value, marks) else ""


def _is_puzzle(cells: Sequence[str]) -> bool:
    """Whether a quarter of the cells are blank. Cells that are all 0 or 1 are a mask."""
    return 4 * sum(cell in TEXT_BLANKS for cell in cells) >= len(cells) and len(set(cells)) > 2


def _has_grid(prompt: Any, answer: Sequence[str], marks: Marks) -> bool:
    return holds_grid(as_text(prompt), size_of_first([[*answer]], marks), marks)
