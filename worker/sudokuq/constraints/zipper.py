"""The `zipper` constraint: a line whose values, paired from both ends, have equal sums."""

from typing import Literal

from sudokuq.constraints.base import EqualSums
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField


class Zipper(EqualSums):
    """Each pair of cells at the same distance from the middle of the line has the same sum.

    If the line has a middle cell, its value is that sum.
    """

    noun, conflict_text = "zipper line", "has unequal sums at {cells}"
    type: Literal["zipper"]
    cells: tuple[CellField, ...] = with_length(at_least=3)

    def parts(self, rules: RuleSet) -> list[list[int]]:
        length = len(self.cells)
        # A middle cell is paired with itself, and the set makes that a part of one cell.
        return [sorted({position, length - 1 - position}) for position in range((length + 1) // 2)]

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "lavender", "Z", self.noun)
