"""Find the column of givens from its contents, when no column's name identifies it.

This is needed when `--column` chooses a column of answers. Judging those without their givens could
pass an answer that solves a different puzzle.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import TEXT_BLANKS, CellSyntax, keeps_givens
from sudokuq.formats.names import flag_with
from sudokuq.formats.parts.contents import holds_grid
from sudokuq.formats.readers.values import as_text, board_length, flat_text, size_of_first

# The value of --puzzle-column or --ref-column that means that there is no such column.
NO_COLUMN = "none"
# In the name of a column whose prose may contain the puzzle.
_PROMPT = re.compile("prompt|question|instruction|input|problem|query")


def unnamed_givens(
    rows: Sequence[Sequence[Any]], board: int, others: Mapping[int, str], syntax: CellSyntax
) -> int | None:
    """Return the first of the `others` whose puzzles all agree with the full boards beside them.

    `board` is the column to judge, and `others` maps the remaining columns to their names. If none
    agrees but one seems to hold puzzles, this raises MalformedJob. Otherwise it returns None.
    """
    answers = [(row, _cells(row[board], syntax)) for row in rows if board < len(row)]
    answers = [(row, cells) for row, cells in answers if cells and TEXT_BLANKS.isdisjoint(cells)]
    suspects = []
    for column, name in others.items():
        present = [(row[column], cells) for row, cells in answers if column < len(row)]
        pairs = [(_cells(value, syntax), cells) for value, cells in present]
        agreements = [keeps_givens(puzzle, cells) for puzzle, cells in pairs if is_puzzle(puzzle)]
        if agreements and all(agreements):
            return column
        if agreements:
            suspects.append((name, f"{flag_with('--puzzle-column', name)} to use them, or "))
        elif _PROMPT.search(name) and any(_has_grid(*pair, syntax) for pair in present):
            suspects.append((name, f"--extract {flag_with('--puzzle-column', name)}, or "))
    for name, remedy in suspects:
        raise MalformedJob(
            f"column {name[:80]!r} may hold the givens: give {remedy}"
            f"--puzzle-column {NO_COLUMN} to judge the boards without them"
        )
    return None


def _cells(value: Any, syntax: CellSyntax) -> Sequence[str]:
    """Return the cells of a value that is a whole board, or else no cells."""
    return syntax.cells(flat_text(value)) if board_length(value, syntax) else ""


def is_puzzle(cells: Sequence[str]) -> bool:
    """Whether at least a quarter of the cells are blank. A mask of 0s and 1s does not count."""
    return 4 * sum(cell in TEXT_BLANKS for cell in cells) >= len(cells) and len(set(cells)) > 2


def _has_grid(prompt: Any, answer: Sequence[str], syntax: CellSyntax) -> bool:
    """Whether a prompt contains a grid of the same size as the answer."""
    return holds_grid(as_text(prompt), size_of_first([[*answer]], syntax), syntax)
