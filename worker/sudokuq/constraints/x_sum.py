"""The `x_sum` constraint: a clue that gives the sum of the first few values in a line.

The first value says how many are counted. A line that starts 3, 1, 5 has the X-sum 9.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults, should_track_repeats
from sudokuq.constraints.fields import Total, with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Automaton, Block, Line, Values
from sudokuq.core.board import MAX_SIZE
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField


class XSum(OnCells):
    """The first X values add up to `sum`, where X is the first value."""

    noun, conflict_text = "X-sum", "adds up to {total}, which does not fit its sum"
    type: Literal["x_sum"]
    cells: tuple[CellField, ...] = with_length(at_least=1, at_most=MAX_SIZE)
    sum: Total

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        yield Line(cells, _XSumAutomaton(rules.size, self.sum, should_track_repeats(cells, rules)))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        counted = np.arange(len(values))[:, None] < values[0]
        total, blanks = (values * counted).sum(axis=0), (counted & (values == 0)).sum(axis=0)
        wrong = (total + blanks > self.sum) | (total + blanks * rules.size < self.sum)
        return Faults(counted & (wrong | (values[0] > len(values))), total)

    def draw(self, pen: Pen) -> None:
        if position := pen.outside_clue(self.cells, self.sum, self.noun):
            pen.shape(position, 0.62, None, "ink")
            pen.note("circled number: X-sum")


@dataclass(frozen=True)
class _XSumAutomaton(Automaton):
    """Accepts a line whose first X values add up to `total`.

    The state is the number of cells still to be counted (-1 before X is read), the sum that they
    must have, and a bit mask of the values counted so far.
    """

    size: int
    total: int
    tracks_repeats: bool

    def start(self) -> tuple[int, int, int]:
        return -1, self.total, 0

    def step(self, state: tuple[int, int, int], value: int) -> tuple[int, int, int] | None:
        cells_left, sum_left, used = state
        if not cells_left:
            return state
        if cells_left < 0:
            cells_left = value
        cells_left, sum_left = cells_left - 1, sum_left - value
        is_repeat = used >> value & 1
        if is_repeat or not cells_left <= sum_left <= cells_left * self.size:
            return None
        # The mask is dropped once nothing is left to count, so that there is one final state.
        used = used | 1 << value if cells_left and self.tracks_repeats else 0
        return cells_left, sum_left, used

    def accepts(self, state: tuple[int, int, int]) -> bool:
        cells_left, _, _ = state
        return not cells_left
