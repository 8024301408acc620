"""The `greater` constraint: a greater-than sign between two cells."""

from typing import Literal

from sudokuq.constraints.base import PairMark
from sudokuq.constraints.pen import Pen, towards
from sudokuq.core.blocks import Truths, Values


class Greater(PairMark):
    """The first of the two values is larger than the second."""

    noun, conflict_text = "greater-than sign", "between {cells} points the wrong way"
    type: Literal["greater"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return first > second

    def draw(self, pen: Pen) -> None:
        larger, smaller = self.cells
        sign = pen.place_mark(self.cells)
        pen.shape(sign, 0.34, "paper", layer="clues")
        pen.arrowhead(larger, towards(sign, smaller, 0.07), 0.15, "ink", "clues")
