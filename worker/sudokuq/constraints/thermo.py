"""The constraint `thermo`."""

from collections.abc import Iterable
from itertools import accumulate, combinations, pairwise
from typing import Literal

import numpy as np

from sudokuq.constraints.base import Relation
from sudokuq.constraints.checks import Faults
from sudokuq.constraints.fields import check_no_longer_than_a_row
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Block, Distinct, Pairs, Truths, Values
from sudokuq.core.rules import RuleSet


class Thermo(Relation):
    """The values rise strictly, from the bulb on."""

    noun, conflict_text = "thermometer", "does not rise at {last}"
    type: Literal["thermo"]

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_no_longer_than_a_row(self.cells, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return first < second

    def pairs(self) -> Iterable[tuple[int, int]]:
        return combinations(range(len(self.cells)), 2)  # So that a blank hides nothing.

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Those out of order, or else those that leave too few values for the blanks near them."""
        faulty = super().faults(values, rules).cells
        slack = values - np.arange(1, len(values) + 1, dtype=np.int16)[:, None]
        filled, most = values > 0, rules.size - len(values)
        before = np.stack([*accumulate(slack * filled, np.maximum, initial=0 * slack[0])])[:-1]
        cramped = filled & ((slack < before) | (slack > most))
        return Faults(faulty | (cramped & ~faulty.any(axis=0)))

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        return (
            f"has no room to rise at {last}"
            if cells == last
            else super().describe_conflict(cells, last, total)
        )

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        return Pairs([*pairwise(cells)], np.less), Distinct(cells)

    def draw(self, pen: Pen) -> None:
        pen.line(self.cells, "grey", 0.3)
        pen.shape(self.cells[0], 0.8, "grey")
