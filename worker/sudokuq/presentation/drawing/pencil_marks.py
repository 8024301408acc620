"""Draws pencil marks, and the steps that remove some of them."""

from collections.abc import Sequence
from itertools import chain
from math import ceil, sqrt

import numpy as np

from sudokuq.constraints.pen import Pen, Point
from sudokuq.core.marks import allowed_by_groups, wrongly_marked
from sudokuq.core.rules import Cell
from sudokuq.models import Verdict
from sudokuq.models.answers import Step
from sudokuq.models.job import Case

_BLOCK = 0.84  # The side of the square that a cell's marks fill, in cells.

Notes = dict[Cell, set[int]]


def before_step(case: Case, earlier: Sequence[Step]) -> Case:
    """Return the board as the `earlier` steps leave it, with its candidates as its marks."""
    size, board = case.rules.size, bytearray(case.board)
    for placed in (placed for step in earlier for placed in step.place):
        board[placed.cell[0] * size + placed.cell[1]] = placed.value
    notes = _allowed(case._replace(board=bytes(board)))
    for removed in (removed for step in earlier for removed in step.remove):
        notes[removed.cell].discard(removed.value)
    marks = [[sorted(notes[row, column]) for column in range(size)] for row in range(size)]
    return case._replace(board=bytes(board), givens=case.givens or case.board, marks=marks)


def draw_pencil_marks(pen: Pen, case: Case, verdict: Verdict, steps: Sequence[Step]) -> None:
    """Draw the candidates or the player's marks, with the patterns and removals of `steps`."""
    rows = enumerate(case.marks or verdict.candidates or ())
    notes = {(row, at): {*values} for row, cells in rows for at, values in enumerate(cells)}
    removed = {(each.cell, each.value) for step in steps for each in step.remove}
    pattern = {cell for step in steps if step.remove for cell in step.because}
    if removed:  # These cells show the candidates that the steps started from.
        wrong = wrongly_marked(case.marks or [], case.board, chain(*verdict.solution or ()))
        allowed, trusted = _allowed(case), {} if wrong else notes
        for cell in pattern | {cell for cell, _ in removed}:
            notes[cell] = allowed[cell] & (trusted.get(cell) or allowed[cell])
        pen.note("dashed: the pattern")
        pen.note("crossed out: removed")
    for cell in sorted(pattern):
        corners = [(-0.45, -0.45), (-0.45, 0.45), (0.45, 0.45), (0.45, -0.45), (-0.45, -0.45)]
        outline = [(cell[0] + down, cell[1] + across) for down, across in corners]
        pen.strokes([outline], "entry", 0.04, "grid", dashed=True)
    for cell in verdict.wrong_marks or ():
        pen.shape(cell, 1, "fault", roundness=0, opacity=0.14, layer="shading")
        pen.line([(cell[0] + 0.45, cell[1] + side) for side in (-0.4, 0.4)], "fault", 0.06, "grid")
        pen.note("thick underline: the marks lack the right value")
    for cell, value in removed:
        notes[cell].add(value)
    for placed in (each for step in steps for each in step.place):
        notes.pop(placed.cell, None)  # Its value is drawn there.
    for cell, values in sorted(notes.items()):
        for value in () if case.board[cell[0] * pen.size + cell[1]] else sorted(values):
            _draw_mark(pen, cell, value, (cell, value) in removed)


def _draw_mark(pen: Pen, cell: Cell, value: int, is_removed: bool) -> None:
    side = ceil(sqrt(pen.size))
    step = _BLOCK / side
    down, across = (step * (place - (side - 1) / 2) for place in divmod(value - 1, side))
    centre: Point = cell[0] + down, cell[1] + across
    colour = "fault" if is_removed else "pencil"
    pen.write(centre, pen.symbols[value - 1], min(step, 0.3), colour, "values", bold=is_removed)
    if is_removed:
        ends = [(centre[0] + reach, centre[1] - reach) for reach in (-0.45 * step, 0.45 * step)]
        pen.line(ends, colour, 0.03, "values")


def _allowed(case: Case) -> Notes:
    allowed = allowed_by_groups(case.rules, np.frombuffer(case.board, np.uint8))
    return {
        divmod(cell, case.rules.size): {*(np.flatnonzero(values) + 1).tolist()}
        for cell, values in enumerate(allowed)
    }
