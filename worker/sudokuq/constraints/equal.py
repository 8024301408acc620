"""The `equal` constraint: cells that must all hold the same value."""

from typing import Literal

import numpy as np

from sudokuq.constraints.base import Relation
from sudokuq.constraints.checks import Faults
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Truths, Values
from sudokuq.core.rules import RuleSet


class Equal(Relation):
    """All values are the same."""

    noun, conflict_text = "set of equal cells", "differs at {cells}"
    may_repeat_cells = True
    type: Literal["equal"]

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.equal(first, second)

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame all the filled cells if any two of them differ."""
        filled = values > 0
        some_differ = (filled & (values < values.max(axis=0))).any(axis=0)
        return Faults(filled & some_differ)

    def draw(self, pen: Pen) -> None:
        pen.strokes([self.cells], "pencil", 0.03, dashed=True)
        for cell in self.cells:
            pen.shape(cell, 0.8, "peach", roundness=0.4)
            pen.label(cell, "=", (-1, 1))
        pen.note("=: equal cells")
