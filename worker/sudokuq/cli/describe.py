"""Verdicts as a terminal shows them."""

from collections.abc import Iterator, Mapping

from sudokuq.cli.terminal import paint
from sudokuq.core.board import Board, to_rows, to_text
from sudokuq.core.rules import Cell
from sudokuq.models import ErrorInfo, ErrorRow, Row, Verdict
from sudokuq.models.job import Case
from sudokuq.presentation import answers
from sudokuq.presentation.text import printable
from sudokuq.presentation.verdicts import details, error_in_a_word, in_a_word, sentence

_CONFLICTS_IN_A_LINE = 2
# A shape is three wide, with `{}` for the value, so that it shows without colour too.
_MARKS: dict[answers.Mark, tuple[str, str]] = {
    "conflict": ("[{}]", "red"),
    "mistake": ("!{}!", "red"),
    "culprit": ("<{}>", "red"),
    "ambiguous": (" ? ", "yellow"),
    "redundant": ("({})", "yellow"),
    "hint": ("*{}*", "green"),
}
_LEGEND = {mark: f"marked {shape.format(' ').strip()}" for mark, (shape, _) in _MARKS.items()}


def in_full(row: Row, case: Case | None) -> Iterator[str]:
    """The grid where the board is at hand, a sentence for each conflict, and the verdict."""
    if isinstance(row, ErrorRow):
        yield _error(row.error)
        return
    if case:
        yield from _grid(case, case.board, answers.marks(row))
    elif row.board:
        yield from _bare(row.board)
    for conflict in row.conflicts:
        yield sentence(conflict, case)
    yield _headline(row)
    yield from answers.sentences(row, case and case.symbols, _LEGEND if case else {})
    if solution := answers.solution_to_show(row):
        board = bytes(value for values in solution for value in values)
        if case:
            yield from _grid(case, board, {})
        else:
            yield from _bare(solution)


def in_a_line(row: Row, case: Case | None) -> str:
    if isinstance(row, ErrorRow):
        return _error(row.error)
    shown = [sentence(conflict, case) for conflict in row.conflicts[:_CONFLICTS_IN_A_LINE]]
    if len(row.conflicts) > len(shown):
        shown.append("...")
    return "  ".join([_headline(row), *shown, *answers.sentences(row, case and case.symbols)])


def _headline(verdict: Verdict) -> str:
    colour = "red" if not verdict.valid else "yellow" if verdict.is_problem else "green"
    return ", ".join([paint(in_a_word(verdict), colour), *details(verdict)])


def _error(error: ErrorInfo) -> str:
    return f"{paint(error_in_a_word(error), 'red')}: {printable(error.message)}"


def _bare(rows: list[list[int]]) -> Iterator[str]:
    return (" ".join(to_text(bytes(row))) for row in rows)


def _grid(case: Case, board: Board, marked: Mapping[Cell, answers.Mark]) -> Iterator[str]:
    size = case.rules.size
    box = next((group.cells for group in case.rules.groups if group.rule == "box"), None)
    height, width = (box[-1] // size + 1, box[-1] % size + 1) if box else (size, size)
    signs = "." + case.symbols if "." not in case.symbols else " " + case.symbols
    rule = "+" + "+".join(["---" * width] * (size // width)) + "+"
    for row, values in enumerate(to_rows(board)):
        if row % height == 0:
            yield rule
        cells = [
            _cell(signs[value], marked.get((row, column))) for column, value in enumerate(values)
        ]
        boxes = ("".join(cells[left : left + width]) for left in range(0, size, width))
        yield "|" + "|".join(boxes) + "|"
    yield rule


def _cell(sign: str, mark: answers.Mark | None) -> str:
    if not mark:
        return f" {sign} "
    shape, colour = _MARKS[mark]
    return paint(shape.format(sign), colour)
