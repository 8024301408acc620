"""The `renban` constraint: a line that holds a set of consecutive values, such as 4, 6, 5."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from sudokuq.constraints.base import Relation
from sudokuq.constraints.fields import check_no_longer_than_a_row
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Automaton, Block, Distinct, Line, Truths, Values
from sudokuq.core.rules import RuleSet


class Renban(Relation):
    """The values are consecutive, in any order, with no repeat."""

    noun, conflict_text = "renban line", "cannot be consecutive with {cells}"
    type: Literal["renban"]

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_no_longer_than_a_row(self.cells, size)

    def holds(self, first: Values, second: Values, size: int) -> Truths:
        return np.not_equal(first, second) & (abs(first - second) < len(self.cells))

    def pairs(self) -> Iterable[tuple[int, int]]:
        return combinations(range(len(self.cells)), 2)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        yield Distinct(cells)
        # The automaton (a state machine, below) rules out more values than comparing pairs does.
        # But it has a state for each set of values, too many for a long line on a large board.
        if len(cells) <= 5 or rules.size <= 9:
            yield Line(cells, _RenbanAutomaton(len(cells)))
        else:
            yield from super().blocks(rules)

    def draw(self, pen: Pen) -> None:
        pen.lettered_line(self.cells, "pink", "R", self.noun)


@dataclass(frozen=True)
class _RenbanAutomaton(Automaton):
    """Accepts different values whose highest and lowest are less than `length` apart.

    The state is a bit mask of the values read so far.
    """

    length: int

    def start(self) -> int:
        return 0

    def step(self, used: int, value: int) -> int | None:
        with_value = used | 1 << value
        if with_value == used:
            return None
        lowest_bit = with_value & -with_value
        return with_value if with_value < lowest_bit << self.length else None
