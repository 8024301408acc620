"""The `arrow` constraint: the values along an arrow add up to the number in its circle."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import dist
from typing import Literal

import numpy as np

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults, all_cells_faulty, sum_bounds
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen, towards
from sudokuq.core.blocks import Block, Sum, Values
from sudokuq.core.rules import RuleSet, checked_cell_numbers
from sudokuq.schema import CellField


class Arrow(OnCells):
    """The values of `cells` add up to the values of `circle`, read in order as a decimal number."""

    noun, conflict_text = "arrow", "adds up to {total}, which does not fit its circle"
    may_repeat_cells = True
    type: Literal["arrow"]
    circle: tuple[CellField, ...] = with_length(at_least=1, at_most=3)

    @property
    def listed_cells(self) -> Sequence[CellField]:
        return *self.circle, *self.cells

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        checked_cell_numbers(self.circle, size, "/circle")

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        # The values of the shaft (`cells`), minus the circle's number, come to 0.
        circle_weights = -self._place_values()[:, 0]
        weights = [*circle_weights, *[1] * len(self.cells)]
        yield Sum([*zip(self.cell_numbers(rules), map(int, weights), strict=True)])

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        circle, shaft = values[: len(self.circle)], values[len(self.circle) :]
        least, most = sum_bounds(shaft, rules.size)
        # The range of the circle's number, whatever fills its blanks.
        smallest = (np.maximum(circle, 1) * self._place_values()).sum(axis=0)
        largest = (np.where(circle, circle, rules.size) * self._place_values()).sum(axis=0)
        return all_cells_faulty((least > largest) | (most < smallest), shaft.sum(axis=0))

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        return (
            super().describe_conflict(cells, last, total)
            if total
            else "cannot add up to its circle"
        )

    def draw(self, pen: Pen) -> None:
        nearest_circle_cell = min(self.circle, key=partial(dist, self.cells[0]))
        shaft = [nearest_circle_cell, *self.cells]
        tip = towards(shaft[-1], shaft[-2], 0.22)
        pen.line([*shaft[:-1], tip], "pencil", 0.045)
        pen.arrowhead(shaft[-2], tip, 0.16, "pencil", "lines")
        # A thick line with a slightly thinner one on top outlines a circle of any number of cells.
        pen.line(self.circle, "pencil", 0.84)
        pen.line(self.circle, "paper", 0.75)

    def _place_values(self) -> Values:
        """Return the decimal place value of each cell of the circle, as a column."""
        return np.array([[100], [10], [1]], np.int16)[-len(self.circle) :]
