"""The `whisper` constraint: a "German whispers" line, whose neighbouring values are far apart."""

from typing import Literal

import numpy as np
from pydantic import Field

from sudokuq.constraints.base import Relation
from sudokuq.constraints.checks import Faults
from sudokuq.constraints.fields import Value, check_range
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Truths, Values
from sudokuq.core.rules import RuleSet


class Whisper(Relation):
    """Neighbours on the line differ by at least `difference`."""

    noun, conflict_text = "whisper line", "is too close to a neighbour at {cells}"
    may_repeat_cells = True
    type: Literal["whisper"]
    difference: Value | None = Field(default=None, description="By default (n + 1) // 2")

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_range("difference", self.difference, size - 1, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return abs(first - second) >= (self.difference or (size + 1) // 2)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame neighbours that are too close, and any value that could have no neighbour.

        A value can have no neighbour if it is too close to both 1 and n, as 5 is on a 9×9 board.
        """
        far_from_1 = self.holds(values, np.full_like(values, 1), rules.size)
        far_from_n = self.holds(values, np.full_like(values, rules.size), rules.size)
        has_no_neighbour = (values > 0) & ~(far_from_1 | far_from_n)
        return Faults(super().faults(values, rules).cells | has_no_neighbour)

    def draw(self, pen: Pen) -> None:
        noun = f"{self.noun}, by {self.difference}" if self.difference else self.noun
        pen.lettered_line(self.cells, "green", f"W{self.difference or ''}", noun)
