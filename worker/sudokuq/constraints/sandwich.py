"""The `sandwich` constraint: a clue that gives the sum of the values between 1 and n in a line.

On an n×n board, puzzle setters call 1 and n the crusts, and the cells between them the filling.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults, should_track_repeats, true_from_first
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Automaton, Block, Line, Values
from sudokuq.core.board import MAX_SIZE
from sudokuq.core.conflicts import NONE
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField, WholeNumber


class Sandwich(OnCells):
    """The cells hold both 1 and n, and the values between those two add up to `sum`.

    If 1 or n occurs more than once, its first occurrence counts.
    """

    noun, conflict_text = "sandwich", "adds up to {total}, which does not fit its sum"
    type: Literal["sandwich"]
    cells: tuple[CellField, ...] = with_length(at_least=2, at_most=MAX_SIZE)
    sum: Annotated[WholeNumber, Field(ge=0, le=MAX_SIZE**2)]

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        yield Line(
            cells, _SandwichAutomaton(rules.size, self.sum, should_track_repeats(cells, rules))
        )

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        """Blame the crusts and filling if the sum is wrong, or a full line that lacks a crust."""
        seen_low, seen_high = true_from_first(values == 1), true_from_first(values == rules.size)
        has_both = seen_low[-1] & seen_high[-1]
        seen_one = seen_low ^ seen_high  # From the first crust up to the cell before the second.
        filling = seen_one[:-1] & seen_one[1:]  # Its rows match those of values[1:].
        total = (values[1:] * filling).sum(axis=0)
        blanks = ((values[1:] == 0) & filling).sum(axis=0)
        wrong = has_both & ((total + blanks > self.sum) | (total + blanks * rules.size < self.sum))
        if not rules.are_distinct(self.cell_numbers(rules)):
            # Values may repeat, so a blank before the second crust could become a crust itself.
            wrong &= ((values > 0) | (seen_low & seen_high)).all(axis=0)
        faulty = seen_one & wrong
        faulty[1:] |= faulty[:-1].copy()  # Extend it by one cell, to the second crust.
        lacks_crust = (values > 0).all(axis=0) & ~has_both
        return Faults(faulty | lacks_crust, np.where(lacks_crust, NONE, total))

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        if total is None:
            return "lacks its lowest or highest value"
        return super().describe_conflict(cells, last, total)

    def draw(self, pen: Pen) -> None:
        if pen.outside_clue(self.cells, self.sum, self.noun):
            pen.note("plain number: sandwich")


@dataclass(frozen=True)
class _SandwichAutomaton(Automaton):
    """Accepts a line whose filling adds up to `total`.

    The state is a tuple of the crust that will end the filling (0 until the first crust is read),
    the sum that the filling still needs, and a bit mask of the values read from the first crust on.
    After the second crust, the state is the empty tuple.
    """

    size: int
    total: int
    tracks_repeats: bool

    def start(self) -> tuple[int, ...]:
        return 0, self.total, 0

    def step(self, state: tuple[int, ...], value: int) -> tuple[int, ...] | None:
        is_crust = value in (1, self.size)
        bit = 1 << value if self.tracks_repeats else 0
        if not state:
            return None if is_crust and self.tracks_repeats else state
        closing_crust, sum_left, used = state
        if not closing_crust:
            other_crust = self.size + 1 - value
            return (other_crust, sum_left, bit) if is_crust else state
        if value == closing_crust:
            return None if sum_left else ()
        if value > sum_left or used & bit:
            return None
        return closing_crust, sum_left - value, used | bit

    def accepts(self, state: tuple[int, ...]) -> bool:
        return not state
