"""The constraint `skyscraper`."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

import numpy as np

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults, all_cells_faulty, true_from_first
from sudokuq.constraints.fields import Value, check_range, with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Automaton, Block, Line, Values
from sudokuq.core.board import MAX_SIZE
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField


class Skyscraper(OnCells):
    """`count` of the values are at least as large as all before them."""

    noun, conflict_text = "skyscraper line", "shows the wrong number of towers"
    type: Literal["skyscraper"]
    cells: tuple[CellField, ...] = with_length(at_least=1, at_most=MAX_SIZE)
    count: Value

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_range("count", self.count, len(self.cells), size)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        yield Line(cells, _Skyline(self.count, rules.are_distinct(cells)))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """A tower is sure to show only up to the first blank, and may show if it is tall enough."""
        tallest = np.stack([*accumulate(values, np.maximum)])
        shows = values >= tallest
        if rules.are_distinct(self.cell_numbers(rules)):
            hidden = tallest == rules.size
        else:
            hidden = np.zeros_like(shows)
        surely = (shows & ~true_from_first(values == 0)).sum(axis=0)
        perhaps = np.where(values, shows, ~hidden).sum(axis=0)
        return all_cells_faulty((surely > self.count) | (perhaps < self.count))

    def draw(self, pen: Pen) -> None:
        if place := pen.outside_clue(self.cells, self.count, "towers"):
            pen.shape(place, 0.56, None, "ink", roundness=0)
            pen.note("boxed number: skyscrapers")


@dataclass(frozen=True)
class _Skyline(Automaton):
    """A state is the tallest tower, how many show and, if all differ, how many there are."""

    count: int
    are_distinct: bool

    def start(self) -> tuple[int, int, int]:
        return 0, 0, 0

    def step(self, state: tuple[int, int, int], value: int) -> tuple[int, int, int] | None:
        tallest, showing, towers = state
        after = max(tallest, value), showing + (value >= tallest), towers + self.are_distinct
        if self.are_distinct and (value == tallest or after[2] > after[0]):
            return None
        return after if after[1] <= self.count else None

    def accepts(self, state: tuple[int, int, int]) -> bool:
        return state[1] == self.count
