"""The constraint `greater`."""

from typing import Literal

from sudokuq.constraints.base import Mark
from sudokuq.constraints.pen import Pen, towards
from sudokuq.core.blocks import Truths, Values


class Greater(Mark):
    """Two values, the first of them larger."""

    noun, complaint = "greater-than sign", "between {cells} points the wrong way"
    type: Literal["greater"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return first > second

    def draw(self, pen: Pen) -> None:
        sign, (larger, smaller) = pen.join(self.cells), self.cells
        pen.shape(sign, 0.34, "paper", layer="clues")
        pen.head(larger, towards(sign, smaller, 0.07), 0.15, "ink", "clues")
