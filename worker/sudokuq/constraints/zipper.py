"""The constraint `zipper`."""

from typing import Literal

from sudokuq.constraints.base import EqualSums
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField


class Zipper(EqualSums):
    """All pairs equally far from the middle have one sum, which a middle cell holds."""

    noun, conflict_text = "zipper line", "has unequal sums at {cells}"
    type: Literal["zipper"]
    cells: tuple[CellField, ...] = with_length(at_least=3)

    def parts(self, rules: RuleSet) -> list[list[int]]:
        length = len(self.cells)
        return [sorted({at, length - 1 - at}) for at in range((length + 1) // 2)]

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "lavender", "Z", self.noun)
