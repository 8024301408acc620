"""The `region_sum` constraint: a line that has the same sum in each box that it passes through."""

from itertools import groupby
from typing import Literal

from sudokuq.constraints.base import EqualSums
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField


class RegionSum(EqualSums):
    """Each unbroken run within a box or region has the same sum.

    A line that ends where it began is a loop, whose last run goes on into its first.
    """

    noun, conflict_text = "region sum line", "has unequal sums at {cells}"
    type: Literal["region_sum"]
    cells: tuple[CellField, ...] = with_length(at_least=2)

    def parts(self, rules: RuleSet) -> list[list[int]]:
        regions = [rules.regions[cell] for cell in self.cell_numbers(rules)]
        runs = [[*run] for _, run in groupby(range(len(regions)), regions.__getitem__)]
        if self.cells[0] == self.cells[-1] and len(runs) > 1:
            runs[0] += runs.pop()[:-1]  # The last cell is the first again, so it is left out.
        return runs

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "blue", "S", self.noun)
