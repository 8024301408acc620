"""Verdicts in words and pictures."""

from collections import Counter
from collections.abc import Iterator, Mapping

from sudokuq.cli import answers
from sudokuq.cli.terminal import listed, paint, plural
from sudokuq.core.board import Board, cell_name, to_rows, to_text
from sudokuq.core.rules import Cell
from sudokuq.formats.reports.text import in_a_word, printable
from sudokuq.models import Conflict, ErrorInfo, ErrorRow, Row, Verdict
from sudokuq.models.constraints import KINDS
from sudokuq.models.job import Case

_CONFLICTS_IN_A_LINE = 2
_BLANKS_NAMED = 9
_ERROR_WORDS = {"malformed": "malformed", "id_conflict": "refused", "cancelled": "no verdict"}
_SOLUTIONS = {
    "none": "no solution",
    "one": "exactly one solution",
    "many": "more than one solution",
    "unknown": "solutions unknown: the budget ran out",
}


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
    yield headline(row)
    yield from answers.sentences(row, case and case.symbols, in_full=True, has_grid=bool(case))
    wants_help = {"hint", "mistakes"} & {*(row.model_extra or ())}  # The solution would spoil it.
    if row.solution and not row.complete and not wants_help:
        board = bytes(value for values in row.solution for value in values)
        if case:
            yield from _grid(case, board, {})
        else:
            yield from _bare(row.solution)


def in_a_line(row: Row, case: Case | None) -> str:
    if isinstance(row, ErrorRow):
        return _error(row.error)
    shown = [sentence(conflict, case) for conflict in row.conflicts[:_CONFLICTS_IN_A_LINE]]
    if len(row.conflicts) > len(shown):
        shown.append("...")
    return "  ".join([headline(row), *shown, *answers.sentences(row, case and case.symbols)])


def headline(verdict: Verdict) -> str:
    details = [plural(len(verdict.conflicts), "conflict")] if verdict.conflicts else []
    details += [_SOLUTIONS[verdict.solutions]] if verdict.solutions else []
    colour = "red" if not verdict.valid else "yellow" if verdict.is_problem else "green"
    return ", ".join([paint(in_a_word(verdict), colour), *details])


def sentence(conflict: Conflict, case: Case | None) -> str:
    """With no job to hand, a value is given as a number, and so is a constraint."""
    names = [cell_name(*cell) for cell in conflict.cells]
    cells, last = listed(names), names[-1]
    number = (conflict.index or 0) + 1
    if kind := KINDS.get(conflict.rule):
        constraint = case.rules.constraints[number - 1] if case else None
        title = constraint.title() if constraint else f"The {kind.noun} (constraint {number})"
        return f"{title} {kind.complain(cells, last, conflict.value)}."
    if conflict.rule == "cage_sum":
        return f"Cage {number} ({cells}) adds up to {conflict.value}, which is not its sum."
    if conflict.value is None:
        few = len(conflict.cells) <= _BLANKS_NAMED
        return f"Still blank: {cells if few else plural(len(conflict.cells), 'cell')}."
    value = case.symbols[conflict.value - 1] if case else f"value {conflict.value}"
    if conflict.rule == "given":
        return f"The given {value} at {cells} was not kept."
    if conflict.rule in ("knight", "king"):
        return f"{cells} both hold {value}, a {conflict.rule}'s move apart."
    if conflict.rule == "diagonal":
        return f"The {'anti-' if conflict.index else 'main '}diagonal repeats {value} at {cells}."
    return f"{conflict.rule.capitalize()} {number} repeats {value} at {cells}."


def summary(counts: Counter[str]) -> str:
    kinds = ("valid", "invalid", "malformed", "failed")
    text = f"{plural(sum(counts[kind] for kind in kinds), 'board')}: " + ", ".join(
        f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind] or kind == "valid"
    )
    if "solved" in counts:
        text += f"; {counts['solved']:,} solved"
    answers = [f"{counts[answer]:,} {answer}" for answer in _SOLUTIONS if counts[answer]]
    return f"{text}; solutions: {', '.join(answers)}" if answers else text


def _error(error: ErrorInfo) -> str:
    word = _ERROR_WORDS.get(error.code, "failed")
    return f"{paint(word, 'red')}: {printable(error.message)}"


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
            paint(mark.shape.format(signs[value]), mark.colour)
            if (mark := marked.get((row, column)))
            else f" {signs[value]} "
            for column, value in enumerate(values)
        ]
        boxes = ("".join(cells[left : left + width]) for left in range(0, size, width))
        yield "|" + "|".join(boxes) + "|"
    yield rule
