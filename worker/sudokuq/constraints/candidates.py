"""The `candidates` constraint: cells that may hold only the listed values."""

from collections.abc import Sequence
from typing import Literal

from sudokuq.constraints.base import EachCell
from sudokuq.constraints.fields import Value, check_values, with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.board import MAX_SIZE


class Candidates(EachCell):
    """Each value is one of `values`."""

    noun, conflict_text = "list of candidates", "does not have the value at {cells}"
    type: Literal["candidates"]
    values: tuple[Value, ...] = with_length(at_least=1, at_most=MAX_SIZE)

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_values(self.values, size)

    def allowed(self, size: int) -> Sequence[int]:
        return self.values

    def draw(self, pen: Pen) -> None:
        text = "".join(pen.symbols[value - 1] for value in sorted({*self.values}))
        for row, column in self.cells:
            height = min(0.24, 1.4 / len(text))  # A long list shrinks to fit the cell.
            pen.write((row + 0.35, column), text, height, "pencil")
