"""The `modular` constraint: a line that cycles through the remainders of a division."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sudokuq.constraints.base import Relation
from sudokuq.constraints.checks import pairs_in_window
from sudokuq.constraints.fields import Value, check_range
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Block, Pairs, Truths, Values
from sudokuq.core.rules import RuleSet


class Modular(Relation):
    """Any `modulus` successive cells hold values with different remainders modulo `modulus`."""

    noun, conflict_text = "modular line", "repeats a remainder at {cells}"
    may_repeat_cells = True
    type: Literal["modular"]
    modulus: Annotated[Value, Field(ge=2)] = 3

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_range("modulus", self.modulus, size, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.not_equal(first % self.modulus, second % self.modulus)

    def pairs(self) -> Iterable[tuple[int, int]]:
        return pairs_in_window(len(self.cells), self.modulus)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        yield from super().blocks(rules)
        cells = self.cell_numbers(rules)
        # Cells `modulus` apart have the same remainder. The blocks above imply this, but stating it
        # lets the solver rule out values sooner.
        pairs = [*zip(cells, cells[self.modulus :], strict=False)]
        yield Pairs(pairs, lambda a, b: ~self.holds(a, b, rules.size))

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "teal", f"M{self.modulus}", self.noun)
