"""The constraint `region_sum`."""

from itertools import groupby
from typing import Literal

from sudokuq.core.rules import RuleSet
from sudokuq.models.base import Cell
from sudokuq.models.constraints.base import EqualSums
from sudokuq.models.constraints.fields import at_least


class RegionSum(EqualSums):
    """Each unbroken run within a box or region has the same sum."""

    noun, complaint = "region sum line", "has unequal sums at {cells}"
    type: Literal["region_sum"]
    cells: tuple[Cell, ...] = at_least(2)

    def parts(self, rules: RuleSet) -> list[list[int]]:
        regions = [rules.regions[cell] for cell in self.numbers(rules)]
        return [[*run] for _, run in groupby(range(len(regions)), regions.__getitem__)]
