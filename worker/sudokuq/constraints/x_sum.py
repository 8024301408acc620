"""The constraint `x_sum`."""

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
        yield Line(cells, _Leading(rules.size, self.sum, should_track_repeats(cells, rules)))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        counted = np.arange(len(values))[:, None] < values[0]
        total, blanks = (values * counted).sum(axis=0), (counted & (values == 0)).sum(axis=0)
        wrong = (total + blanks > self.sum) | (total + blanks * rules.size < self.sum)
        return Faults(counted & (wrong | (values[0] > len(values))), total)

    def draw(self, pen: Pen) -> None:
        if place := pen.outside_clue(self.cells, self.sum, self.noun):
            pen.shape(place, 0.62, None, "ink")
            pen.note("circled number: X-sum")


@dataclass(frozen=True)
class _Leading(Automaton):
    """A state is the cells that are due (-1 at first), their sum, and the values so far as bits."""

    size: int
    total: int
    tracks_repeats: bool

    def start(self) -> tuple[int, int, int]:
        return -1, self.total, 0

    def step(self, state: tuple[int, int, int], value: int) -> tuple[int, int, int] | None:
        cells, left, used = state
        if not cells:
            return state
        cells, left = (value if cells < 0 else cells) - 1, left - value
        if used >> value & 1 or not cells <= left <= cells * self.size:
            return None
        return cells, left, used | 1 << value if cells and self.tracks_repeats else 0

    def accepts(self, state: tuple[int, int, int]) -> bool:
        return not state[0]
