"""Pencil marks: the values that a player has noted in each cell, and those that the rules allow."""

import reprlib
from collections.abc import Callable, Iterable
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells, cell_name, symbol_values
from sudokuq.core.check import find_variant_conflicts
from sudokuq.core.conflicts import Conflicts
from sudokuq.core.rules import RuleSet
from sudokuq.errors import MalformedJob

Marks: TypeAlias = list[list[list[int]]]  # Rows of cells, each a sorted list of values.

_TRIALS_PER_SLICE = 1_000


def parse_marks(raw: object, symbols: str) -> Marks | None:
    """Return the marks for a board with this alphabet, or None if there are none.

    A mark is a number or a symbol, as on a board. Raises MalformedJob.
    """
    if raw is None:
        return None
    size = len(symbols)
    if not isinstance(raw, list | tuple) or len(raw) != size:
        raise MalformedJob(f"marks needs {size} rows, as the board has", "/marks")
    marks = []
    for row, cells in enumerate(raw):
        if not isinstance(cells, list | tuple) or len(cells) != size:
            raise MalformedJob(
                f"marks: row {row + 1} needs {size} lists of values", f"/marks/{row}"
            )
        marks.append([_values(each, symbols, row, column) for column, each in enumerate(cells)])
    return marks if any(map(any, marks)) else None


def _values(raw: object, symbols: str, row: int, column: int) -> list[int]:
    size, values = len(symbols), set()
    where, pointer = f"marks: {cell_name(row, column)}", f"/marks/{row}/{column}"
    if raw is None:
        return []
    if not isinstance(raw, list | tuple) or len(raw) > size:
        raise MalformedJob(f"{where} needs a list of up to {size} values", pointer)
    for position, mark in enumerate(raw):
        value = symbol_values(symbols).get(mark) if isinstance(mark, str) else mark
        if type(value) is not int or not 1 <= value <= size:
            message = f"{where}: {reprlib.repr(mark)} is not a value of a {size}×{size} board"
            raise MalformedJob(message, f"{pointer}/{position}")
        values.add(value)
    return sorted(values)


def wrongly_marked(marks: Marks, board: Iterable[int], solution: Iterable[int]) -> list[int]:
    """Return the number of each blank cell that has marks, but not the solution's value."""
    cells = enumerate(zip(chain(*marks), board, solution, strict=False))
    return [
        cell for cell, (values, held, right) in cells if values and not held and right not in values
    ]


def allowed_by_groups(rules: RuleSet, board: Cells) -> NDArray[np.bool_]:
    """Return for each cell and value whether the cell is blank, and no peer has that value."""
    holds = board[:, None] == np.arange(1, rules.size + 1)
    allowed: NDArray[np.bool_] = (board == 0)[:, None] & ~(rules.sees @ holds)
    return allowed


def find_candidates(
    rules: RuleSet, board: Cells, puzzle: Cells, checkpoint: Callable[[], None]
) -> Marks:
    """Return the values that each blank cell could take without making or joining a conflict."""
    allowed = allowed_by_groups(rules, board)
    allowed &= (puzzle[:, None] == np.arange(1, rules.size + 1)) | (puzzle == 0)[:, None]
    if rules.sums or rules.constraints:
        cells, values = allowed.nonzero()
        for start in range(0, len(cells), _TRIALS_PER_SLICE):
            trial = (
                cells[start : start + _TRIALS_PER_SLICE],
                values[start : start + _TRIALS_PER_SLICE],
            )
            allowed[trial] = _are_harmless(rules, board, *trial)
            checkpoint()
    rows = allowed.reshape(rules.size, rules.size, -1).tolist()
    return [[[value for value, may in enumerate(cell, 1) if may] for cell in row] for row in rows]


def _are_harmless(
    rules: RuleSet, board: Cells, cells: NDArray[np.intp], values: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Try each value in its cell, against the sums and constraints. The values count from 0."""
    boards = np.tile(board, (len(cells) + 1, 1))  # The last one stays as it is.
    boards[np.arange(len(cells)), cells] = values + 1
    heads, involved = Conflicts.merge(find_variant_conflicts(rules, boards))
    counts = np.bincount(heads["board"], minlength=len(boards))
    trials = np.repeat(heads["board"], heads["cells"])
    harmless: NDArray[np.bool_] = counts[:-1] <= counts[-1]
    harmless[trials[involved == np.append(cells, -1)[trials]]] = False
    return harmless
