"""The `white_dot` constraint: a dot between two cells. By default, their values differ by 1."""

from typing import Literal

import numpy as np

from sudokuq.constraints.base import PairMark
from sudokuq.constraints.fields import Value, check_range
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Truths, Values


class WhiteDot(PairMark):
    """The two values differ by `difference`."""

    noun, conflict_text = "white dot", "between {cells} has the wrong difference"
    type: Literal["white_dot"]
    difference: Value = 1

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_range("difference", self.difference, size - 1, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first + self.difference, second) | np.equal(first, second + self.difference)

    def draw(self, pen: Pen) -> None:
        dot = pen.place_mark(self.cells)
        pen.shape(dot, 0.28, "white", "ink", layer="clues")
        if self.difference != 1:
            pen.write(dot, str(self.difference), 0.2, "black")
