"""Describe a verdict as text for a terminal: in full with a drawn grid, or in one line.

The "answers" are the extras that a job asks for with `include`, such as a hint. Some of them mark
cells, and `Mark` in `presentation/answers.py` defines each mark.
"""

from collections.abc import Iterator, Mapping

from sudokuq.cli.terminal import paint
from sudokuq.core.board import Board, to_rows, to_text
from sudokuq.core.rules import Cell
from sudokuq.models import ErrorInfo, ErrorRow, Row, Verdict
from sudokuq.models.job import Case
from sudokuq.presentation import answers
from sudokuq.presentation.text import printable
from sudokuq.presentation.verdicts import details, error_label, sentence, verdict_label

_MAX_CONFLICTS_PER_LINE = 2
# The template and colour for each kind of marked cell. A template is three characters wide, with
# `{}` for the value, and tells the marks apart where there is no colour.
_MARKS: dict[answers.Mark, tuple[str, str]] = {
    "conflict": ("[{}]", "red"),
    "mistake": ("!{}!", "red"),
    "culprit": ("<{}>", "red"),  # One of some starting values that together leave no solution.
    "ambiguous": (" ? ", "yellow"),
    "redundant": ("({})", "yellow"),  # A starting value that the one solution does not need.
    "hint": ("*{}*", "green"),
}
# How a sentence refers to each mark, such as "marked [ ]".
_LEGEND = {mark: f"marked {template.format(' ').strip()}" for mark, (template, _) in _MARKS.items()}


def in_full(row: Row, case: Case | None) -> Iterator[str]:
    """Yield the lines of a full description: the grid, each conflict, the verdict and the answers.

    `case` is the parsed board. It is None where only the verdict is known, as in `sudokuq result`.
    """
    if isinstance(row, ErrorRow):
        yield _error(row.error)
        return
    if case:
        yield from _grid(case, case.board, answers.marks(row))
    elif row.board:
        yield from _plain_rows(row.board)
    for conflict in row.conflicts:
        yield sentence(conflict, case)
    yield _headline(row)
    yield from answers.sentences(row, case, _LEGEND if case else {})
    if solution := answers.solution_to_show(row):
        board = bytes(value for values in solution for value in values)
        if case:
            yield from _grid(case, board, {})
        else:
            yield from _plain_rows(solution)


def in_a_line(row: Row, case: Case | None) -> str:
    """Return the verdict, its first conflicts and its answers as one line."""
    if isinstance(row, ErrorRow):
        return _error(row.error)
    shown = [sentence(conflict, case) for conflict in row.conflicts[:_MAX_CONFLICTS_PER_LINE]]
    if len(row.conflicts) > len(shown):
        shown.append("...")
    return "  ".join([_headline(row), *shown, *answers.sentences(row, case)])


def _headline(verdict: Verdict) -> str:
    """Return the verdict in a few words, such as `invalid, 1 conflict`, partly in colour."""
    # A valid board is still a "problem" if it has a mistake, or its solutions were counted and it
    # is not known to have exactly one.
    colour = "red" if not verdict.valid else "yellow" if verdict.is_problem else "green"
    return ", ".join([paint(verdict_label(verdict), colour), *details(verdict)])


def _error(error: ErrorInfo) -> str:
    return f"{paint(error_label(error), 'red')}: {printable(error.message)}"


def _plain_rows(rows: list[list[int]]) -> Iterator[str]:
    """Return the rows of a board without lines or marks, for when its rules are not known."""
    return (" ".join(to_text(bytes(row))) for row in rows)


def _grid(case: Case, board: Board, marked: Mapping[Cell, answers.Mark]) -> Iterator[str]:
    """Yield the lines of a drawn board, with borders around its boxes and its cells marked."""
    size = case.rules.size
    box = next((group.cells for group in case.rules.groups if group.rule == "box"), None)
    # The last cell of the first box gives the shape of all. With no boxes, only the edge is drawn.
    height, width = (box[-1] // size + 1, box[-1] % size + 1) if box else (size, size)
    # Indexed by value. A blank is 0, and is drawn as a dot unless the dot is one of the symbols.
    characters = "." + case.symbols if "." not in case.symbols else " " + case.symbols
    border = "+" + "+".join(["---" * width] * (size // width)) + "+"
    for row, values in enumerate(to_rows(board)):
        if row % height == 0:
            yield border
        cells = [
            _cell(characters[value], marked.get((row, column)))
            for column, value in enumerate(values)
        ]
        boxes = ("".join(cells[left : left + width]) for left in range(0, size, width))
        yield "|" + "|".join(boxes) + "|"
    yield border


def _cell(character: str, mark: answers.Mark | None) -> str:
    if not mark:
        return f" {character} "
    template, colour = _MARKS[mark]
    return paint(template.format(character), colour)
