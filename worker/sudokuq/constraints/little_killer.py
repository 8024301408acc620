"""The `little_killer` constraint: a clue outside the grid that gives the sum of a diagonal."""

from collections.abc import Iterable
from typing import Literal

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults, wrong_sum
from sudokuq.constraints.fields import Total
from sudokuq.constraints.pen import DIAGONAL_STEPS, Pen, towards
from sudokuq.core.blocks import Block, Sum, Values
from sudokuq.core.rules import RuleSet


class LittleKiller(OnCells):
    """The values add up to `sum`, and may repeat."""

    noun, conflict_text = "little killer", "adds up to {total}, which does not fit its sum"
    may_repeat_cells = True
    type: Literal["little_killer"]
    sum: Total

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        yield Sum.of(self.cell_numbers(rules), self.sum)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        return wrong_sum(values, self.sum, rules.size)

    def draw(self, pen: Pen) -> None:
        if position := pen.outside_clue(self.cells, self.sum, "Σ", DIAGONAL_STEPS):
            tail, tip = (towards(position, self.cells[0], length) for length in (0.28, 0.55))
            pen.line([tail, tip], "ink", 0.045, "clues")
            pen.arrowhead(tail, tip, 0.1, "ink", "clues")
