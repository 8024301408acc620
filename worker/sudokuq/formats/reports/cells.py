"""A row as the cells of a table."""

from collections.abc import Iterable, Sequence
from textwrap import wrap

from pydantic_core import to_json

from sudokuq.constraints import KINDS
from sudokuq.core.board import cell_name, to_text
from sudokuq.core.rules import Cell
from sudokuq.models import Conflict, ErrorRow, Row
from sudokuq.models.answers import Ambiguity, Difficulty, Given, Hint
from sudokuq.presentation.verdicts import in_a_word

COLUMNS = ("line", "ref", "verdict", "conflicts", "solutions", "solution", "error")


def cells_of(
    row: Row, line: int | None, answers: Sequence[str], symbols: str | None, row_gap: str
) -> list[object]:
    """Those of COLUMNS, then of `answers`. `row_gap` goes between the rows of a board."""
    if isinstance(row, ErrorRow):
        verdict = "malformed" if row.error.is_refusal else "failed"
        return [line, row.ref, verdict, None, None, None, row.error.message, *[None] * len(answers)]
    conflicts = "; ".join(_describe(conflict, symbols) for conflict in row.conflicts) or None
    solution = _board(row.solution, row_gap) if row.solution else None
    more = [_answer(name, row, symbols, row_gap) for name in answers]
    return [line, row.ref, in_a_word(row), conflicts, row.solutions, solution, None, *more]


def _describe(conflict: Conflict, symbols: str | None) -> str:
    """A conflict as people count: `row 1: 5 at r1c1 r1c9`."""
    unit = conflict.rule if conflict.index is None else f"{conflict.rule} {conflict.index + 1}"
    cells = _names(conflict.cells)
    if conflict.value is None:
        return f"{unit}: {cells}"
    if symbols and conflict.rule != "cage_sum" and conflict.rule not in KINDS:
        return f"{unit}: {symbols[conflict.value - 1]} at {cells}"
    return f"{unit}: {conflict.value} at {cells}"


def _answer(name: str, row: Row, symbols: str | None, row_gap: str) -> str | None:
    """An empty cell means that it does not apply."""
    match name, getattr(row, name, None):
        case _, None:
            return None
        case "board", rows:
            return _board(rows, row_gap)
        case "job", job:
            return to_json(job).decode()
        case "canonical", form:
            return str(form) if form.count(".") > 1 else row_gap.join(wrap(form, 9))
        case "unanswered", names:
            return " ".join(names)
        case _, Ambiguity(cells=cells, repair=repair):
            givens = [given.spelt(symbols) for given in repair]
            return f"{_names(cells)}; repair: {' '.join(givens)}"
        case _, Difficulty(technique=technique, level=level):
            return f"{level}: {technique}"
        case _, Hint(cell=cell, value=value) as hint:
            return f"{Given(cell=cell, value=value).spelt(symbols)}: {hint.spelt(symbols)}"
    return _names(getattr(row, name)) or "none"


def _names(cells: Iterable[Cell]) -> str:
    return " ".join(cell_name(*cell) for cell in cells)


def _board(rows: Iterable[list[int]], row_gap: str) -> str:
    return row_gap.join(to_text(bytes(cells)) for cells in rows)
