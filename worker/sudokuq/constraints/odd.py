"""The `odd` constraint: cells that must hold odd values, drawn as grey circles."""

from typing import Literal

from sudokuq.constraints.base import EachCell
from sudokuq.constraints.pen import Pen


class Odd(EachCell):
    """Each value is odd."""

    noun, conflict_text = "odd mark", "is broken at {cells}"
    type: Literal["odd"]

    def allowed(self, size: int) -> range:
        return range(1, size + 1, 2)

    def draw(self, pen: Pen) -> None:
        for cell in self.cells:
            pen.shape(cell, 0.78, "grey")
