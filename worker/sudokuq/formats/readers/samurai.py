"""Detect a samurai Sudoku, which is five overlapping 9×9 grids and is not supported.

Without this, a reader would take one for damaged grids, or would judge five separate boards.
"""

import re
from typing import Any

from sudokuq.core import samurai
from sudokuq.core.board import parse_boards
from sudokuq.core.box_drawing import is_box_line
from sudokuq.errors import MalformedJob
from sudokuq.formats.cell_syntax import CellSyntax
from sudokuq.formats.options import ReadOptions
from sudokuq.formats.readers.values import as_board
from sudokuq.formats.source import Source

# In the name of the grid that overlaps the other four.
_CENTRE = re.compile(r"cent(er|re|ral)|middle|samurai", re.IGNORECASE)


def refuse_ragged(source: Source, options: ReadOptions) -> None:
    """Raise MalformedJob if a text file's rows have the varying widths of a samurai's.

    The widths vary when spaces, or nothing at all, stand for the gaps between the five grids.
    """
    syntax = CellSyntax(options)
    widths = [
        len(row) for line in source.sample if not is_box_line(line) and (row := syntax.row(line))
    ]
    if any(
        samurai.are_ragged_rows(widths[index : index + samurai.SIZE])
        for index in range(len(widths))
    ):
        raise MalformedJob(f"it holds {samurai.REFUSAL}")


def is_samurai(value: Any, syntax: CellSyntax) -> bool:
    """Whether a JSON object or list holds five 9×9 grids that make a samurai.

    They do if their corners overlap, or if one is named as the centre.
    """
    # Six items of a list are enough to see whether it has exactly five grids.
    members = value.items() if isinstance(value, dict) else enumerate(value[:6])
    large = {name: _inner(each) for name, each in members if _may_be_a_grid(_inner(each))}
    if len(large) < 5:
        return False
    grids = {name: grid for name, each in large.items() if (grid := _grid(each, syntax))}
    if len(grids) != 5:
        return False
    return any(_CENTRE.search(str(name)) for name in grids) or samurai.grids_overlap(
        [*grids.values()]
    )


def _inner(value: Any) -> Any:
    """Return the grid inside an object such as `{"puzzle": ...}`, or any other value unchanged."""
    is_object = isinstance(value, dict)
    return value.get("puzzle") or value.get("board") or value.get("grid") if is_object else value


def _may_be_a_grid(value: Any) -> bool:
    """Whether a value is long enough for a 9×9 grid. This is cheaper than parsing it."""
    return isinstance(value, str | list) and len(value) >= (81 if isinstance(value, str) else 9)


def _grid(value: Any, syntax: CellSyntax) -> bytes | None:
    """Return the cells of a value that is a 9×9 board, or else None."""
    try:
        board, _, _ = parse_boards(as_board(value, syntax))
    except MalformedJob:
        return None
    return board if len(board) == 81 else None
