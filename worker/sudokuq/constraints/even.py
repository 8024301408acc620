"""The `even` constraint: cells that must hold even values, drawn as grey squares."""

from typing import Literal

from sudokuq.constraints.base import EachCell
from sudokuq.constraints.pen import Pen


class Even(EachCell):
    """Each value is even."""

    noun, conflict_text = "even mark", "is broken at {cells}"
    type: Literal["even"]

    def allowed(self, size: int) -> range:
        return range(2, size + 1, 2)

    def draw(self, pen: Pen) -> None:
        for cell in self.cells:
            pen.shape(cell, 0.76, "grey", roundness=0)
