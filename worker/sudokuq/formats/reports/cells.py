"""Turn a board's verdict or error into the cells of one row of a table."""

from collections.abc import Iterable, Sequence
from math import isqrt
from textwrap import wrap

from pydantic_core import to_json

from sudokuq.constraints import CONSTRAINT_TYPES
from sudokuq.core.board import cell_name, to_text
from sudokuq.core.rules import Cell
from sudokuq.models import Conflict, ErrorRow, Row
from sudokuq.models.answers import Ambiguity, Difficulty, Given, Hint, Score
from sudokuq.presentation.answers import candidates_text
from sudokuq.presentation.verdicts import verdict_label

COLUMNS = ("line", "ref", "verdict", "conflicts", "solutions", "solution", "error")
RATING_COLUMN = "difficulty_rating"  # It comes with the answer `difficulty`.


def cells_of(
    row: Row, line: int | None, answers: Sequence[str], symbols: str | None, row_separator: str
) -> list[object]:
    """Return a cell for each of COLUMNS, and then one for each of the extra `answers`.

    `symbols` is the board's alphabet, if it is known. `row_separator` goes between the rows of a
    board.
    """
    if isinstance(row, ErrorRow):
        verdict = "malformed" if row.error.is_refusal else "failed"
        return [line, row.ref, verdict, None, None, None, row.error.message, *[None] * len(answers)]
    conflicts = "; ".join(_conflict_text(conflict, symbols) for conflict in row.conflicts) or None
    solution = _board_text(row.solution, row_separator) if row.solution else None
    rating = row.difficulty and row.difficulty.rating
    answer_cells = [
        rating if name == RATING_COLUMN else _answer_text(name, row, symbols, row_separator)
        for name in answers
    ]
    return [
        line,
        row.ref,
        verdict_label(row),
        conflicts,
        row.solutions,
        solution,
        None,
        *answer_cells,
    ]


def _conflict_text(conflict: Conflict, symbols: str | None) -> str:
    """Return a conflict as text, counting from 1: `row 1: 5 at r1c1 r1c9`."""
    unit = conflict.rule if conflict.index is None else f"{conflict.rule} {conflict.index + 1}"
    cells = _cell_names(conflict.cells)
    if conflict.value is None:
        return f"{unit}: {cells}"
    # The value of a cage's or a constraint's conflict may be a sum, so it stays a number.
    if symbols and conflict.rule != "cage_sum" and conflict.rule not in CONSTRAINT_TYPES:
        return f"{unit}: {symbols[conflict.value - 1]} at {cells}"
    return f"{unit}: {conflict.value} at {cells}"


def _answer_text(name: str, row: Row, symbols: str | None, row_separator: str) -> str | None:
    """Return the text of one extra answer, or None if it does not apply to this board."""
    match name, getattr(row, name, None):
        case _, None:
            return None
        case "board", rows:
            return _board_text(rows, row_separator)
        case "job", job:
            return to_json(job).decode()
        case "canonical", form:
            # With fewer than two dots, a spreadsheet would take the board for a number.
            is_text = form.count(".") > 1 or "/" in form
            return str(form) if is_text else row_separator.join(wrap(form, isqrt(len(form))))
        case "candidates", candidates:
            return candidates_text(candidates, symbols) or "none"
        case "steps", steps:
            return " ".join(step.with_symbols(symbols) for step in steps) or "none"
        case "symmetry", names:
            return " ".join(names) or "none"
        case "unanswered", names:
            return " ".join(names)
        case _, Ambiguity(cells=cells, repair=repair):
            givens = [given.with_symbols(symbols) for given in repair]
            return f"{_cell_names(cells)}; repair: {' '.join(givens)}"
        case _, Score(blanks=blanks, right=right, wrong=wrong):
            return f"{right} of {blanks} right, {wrong} wrong"
        case _, Difficulty(technique=technique, level=level):
            return f"{level}: {technique}"
        case _, Hint(cell=cell, value=value) as hint:
            placement = Given(cell=cell, value=value).with_symbols(symbols)
            return f"{placement}: {hint.with_symbols(symbols)}"
    # Every other answer is a list of cells.
    return _cell_names(getattr(row, name)) or "none"


def _cell_names(cells: Iterable[Cell]) -> str:
    """Return the names of the cells, such as `r1c1 r1c9`."""
    return " ".join(cell_name(*cell) for cell in cells)


def _board_text(rows: Iterable[list[int]], row_separator: str) -> str:
    return row_separator.join(to_text(bytes(cells)) for cells in rows)
