"""The `skyscraper` constraint: a clue that says how many towers can be seen along a line.

Each value is the height of a tower, and a taller tower hides the shorter ones behind it.
"""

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
    """Exactly `count` of the values are at least as large as every value before them."""

    noun, conflict_text = "skyscraper line", "shows the wrong number of towers"
    type: Literal["skyscraper"]
    cells: tuple[CellField, ...] = with_length(at_least=1, at_most=MAX_SIZE)
    count: Value

    def check_fits(self, size: int) -> None:
        super().check_fits(size)
        check_range("count", self.count, len(self.cells), size)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        yield Line(cells, _SkyscraperAutomaton(self.count, rules.are_distinct(cells)))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame all the cells if more than `count` towers must be visible, or fewer can be."""
        tallest = np.stack([*accumulate(values, np.maximum)])
        is_visible = values >= tallest
        if rules.are_distinct(self.cell_numbers(rules)):
            hidden = tallest == rules.size  # Nothing can be seen behind the tallest possible tower.
        else:
            hidden = np.zeros_like(is_visible)
        # A blank could hide any tower behind it, so only those before the first blank are certain.
        min_visible = (is_visible & ~true_from_first(values == 0)).sum(axis=0)
        max_visible = np.where(values, is_visible, ~hidden).sum(axis=0)
        return all_cells_faulty((min_visible > self.count) | (max_visible < self.count))

    def draw(self, pen: Pen) -> None:
        if position := pen.outside_clue(self.cells, self.count, "towers"):
            pen.shape(position, 0.56, None, "ink", roundness=0)
            pen.note("boxed number: skyscrapers")


@dataclass(frozen=True)
class _SkyscraperAutomaton(Automaton):
    """Accepts a line on which `count` towers are visible.

    The state is the tallest tower so far, the number of visible towers, and the number of towers
    read. The last is counted only if the values must all differ, and otherwise stays 0.
    """

    count: int
    are_distinct: bool

    def start(self) -> tuple[int, int, int]:
        return 0, 0, 0

    def step(self, state: tuple[int, int, int], value: int) -> tuple[int, int, int] | None:
        tallest, visible, towers = state
        if self.are_distinct:
            towers += 1
            # Towers of different heights cannot outnumber the height of the tallest.
            if value == tallest or towers > max(tallest, value):
                return None
        if value >= tallest:
            tallest, visible = value, visible + 1
        return (tallest, visible, towers) if visible <= self.count else None

    def accepts(self, state: tuple[int, int, int]) -> bool:
        _, visible, _ = state
        return visible == self.count
