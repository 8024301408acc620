"""The `thermo` constraint: a thermometer, along which the values must increase."""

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
    """The values rise strictly from the first cell, the bulb, to the last."""

    noun, conflict_text = "thermometer", "does not rise at {last}"
    type: Literal["thermo"]

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_no_longer_than_a_row(self.cells, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return first < second

    def pairs(self) -> Iterable[tuple[int, int]]:
        # All pairs, not just neighbours, so that values on either side of a blank are compared.
        return combinations(range(len(self.cells)), 2)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame the cells that are out of order.

        If there are none, blame each cell that leaves too few values for the blanks before or after
        it, such as a 2 in the third cell.
        """
        faulty = super().faults(values, rules).cells
        # A cell's slack is how far it is above its least possible value: 1, 2, 3 and so on. Slack
        # can never fall along the thermometer, and too much of it pushes the last cell above n.
        slack = values - np.arange(1, len(values) + 1, dtype=np.int16)[:, None]
        filled, max_slack = values > 0, rules.size - len(values)
        running_max = accumulate(slack * filled, np.maximum, initial=0 * slack[0])
        slack_before = np.stack([*running_max])[:-1]
        lacks_room = filled & ((slack < slack_before) | (slack > max_slack))
        return Faults(faulty | (lacks_room & ~faulty.any(axis=0)))

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        if cells == last:  # Only one cell is at fault, so no pair is out of order.
            return f"has no room to rise at {last}"
        return super().describe_conflict(cells, last, total)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        return Pairs([*pairwise(cells)], np.less), Distinct(cells)

    def draw(self, pen: Pen) -> None:
        pen.line(self.cells, "grey", 0.3)
        pen.shape(self.cells[0], 0.8, "grey")
