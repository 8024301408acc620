"""Draws a board's values, and marks the cells that its verdict points out.

Each kind of mark has its own shape, so a drawing can be read without colour.
"""

from sudokuq.constraints.pen import Pen
from sudokuq.core.rules import Cell
from sudokuq.models import Verdict
from sudokuq.models.job import Case
from sudokuq.presentation.answers import Mark, marks, solution_to_show
from sudokuq.presentation.drawing.pencil_marks import draw_pencil_marks

# How each mark looks, in the words that a caption uses for it.
LEGEND: dict[Mark, str] = {
    "mistake": "struck through",
    "culprit": "in diamonds",
    "ambiguous": "marked ?",
    "redundant": "in brackets",
    "hint": "circled",
}
_COLOURS: dict[Mark, str] = {
    "conflict": "fault",
    "mistake": "fault",
    "culprit": "fault",
    "ambiguous": "doubt",
    "redundant": "doubt",
    "hint": "help",
}
# Whoever asks for one of these has not asked to see the solution.
_WITHOUT_SOLUTION = {"difficulty", "redundant", "culprits", "ambiguity", "symmetry"}
_VALUE_HEIGHT, _SMALL_VALUE_HEIGHT = 0.62, 0.44  # In cells.


def draw_values(pen: Pen, case: Case, verdict: Verdict) -> None:
    marked, hint = marks(verdict), verdict.hint
    is_spoiler = case.marks or not _WITHOUT_SOLUTION.isdisjoint(verdict.model_extra or ())
    solution = None if is_spoiler else solution_to_show(verdict)
    steps = hint.steps if hint else (verdict.steps or [])[:1]
    draw_pencil_marks(pen, case, verdict, steps)
    placed = hint or next((each for step in steps for each in step.place), None)
    if placed:
        marked.setdefault(placed.cell, "hint")
    for cell in hint.because if hint else ():
        pen.shape(cell, 1, "help", roundness=0, opacity=0.14, layer="shading")
        pen.line([(cell[0] + 0.34, cell[1] + side) for side in (-0.2, 0.2)], "help", 0.04, "values")
        pen.note("underlined: what forces the hint")
    for number, value in enumerate(case.board):
        cell = row, column = divmod(number, pen.size)
        is_given = bool(value) and (case.givens or case.board)[number] == value
        colour, height = "ink" if is_given else "entry", _VALUE_HEIGHT
        if mark := marked.get(cell):
            colour = _COLOURS[mark]
            pen.shape(cell, 1, colour, roundness=0, opacity=0.14, layer="shading")
            _draw_mark(pen, cell, mark, value)
        if placed and mark == "hint":
            # It is small, since it is not on the board yet.
            value, height = placed.value, _SMALL_VALUE_HEIGHT
        elif solution and not value:
            value, colour, height = solution[row][column], "pencil", _SMALL_VALUE_HEIGHT
            pen.note("small values: the solution")
        if value:
            pen.write(cell, pen.symbols[value - 1], height, colour, "values", bold=is_given)


def _draw_mark(pen: Pen, cell: Cell, mark: Mark, value: int) -> None:
    (row, column), colour = cell, _COLOURS[mark]
    match mark:
        case "conflict":
            pen.shape(cell, 0.86, None, colour, roundness=0.3, layer="grid")
        case "mistake":
            ends = (row + 0.32, column - 0.32), (row - 0.32, column + 0.32)
            pen.line(ends, colour, 0.05, "values")
        case "culprit":
            corners = (-0.47, 0), (0, 0.47), (0.47, 0), (0, -0.47), (-0.47, 0)
            pen.line(
                [(row + down, column + across) for down, across in corners], colour, 0.04, "grid"
            )
        case "ambiguous" if value:
            pen.write((row - 0.28, column + 0.32), "?", 0.32, colour, "values")
        case "ambiguous":
            pen.write(cell, "?", _SMALL_VALUE_HEIGHT, colour, "values")
        case "redundant":
            for bracket, side in ("(", -0.3), (")", 0.3):
                pen.write((row - 0.04, column + side), bracket, _VALUE_HEIGHT, colour, "values")
        case "hint":
            pen.shape(cell, 0.86, None, colour, layer="grid")
