"""The `black_dot` constraint: a dot between two cells. By default, one is double the other."""

from typing import Literal

import numpy as np

from sudokuq.constraints.base import PairMark
from sudokuq.constraints.fields import Value, check_range
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Truths, Values


class BlackDot(PairMark):
    """One of the two values is `ratio` times the other."""

    noun, conflict_text = "black dot", "between {cells} has the wrong ratio"
    type: Literal["black_dot"]
    ratio: Value = 2

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_range("ratio", self.ratio, size, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first * self.ratio, second) | np.equal(first, second * self.ratio)

    def draw(self, pen: Pen) -> None:
        dot = pen.place_mark(self.cells)
        pen.shape(dot, 0.28, "black", "ink", layer="clues")
        if self.ratio != 2:
            pen.write(dot, str(self.ratio), 0.2, "white")
