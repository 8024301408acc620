"""The constraint `sandwich`."""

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
    """1 and n are there, and the values between the first of each add up to `sum`."""

    noun, conflict_text = "sandwich", "adds up to {total}, which does not fit its sum"
    type: Literal["sandwich"]
    cells: tuple[CellField, ...] = with_length(at_least=2, at_most=MAX_SIZE)
    sum: Annotated[WholeNumber, Field(ge=0, le=MAX_SIZE**2)]

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        cells = self.cell_numbers(rules)
        yield Line(cells, _Filling(rules.size, self.sum, should_track_repeats(cells, rules)))

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        low, high = true_from_first(values == 1), true_from_first(values == rules.size)
        has_both, filling = low[-1] & high[-1], (low ^ high)[:-1] & (low ^ high)[1:]
        total = (values[1:] * filling).sum(axis=0)
        blanks = ((values[1:] == 0) & filling).sum(axis=0)
        wrong = has_both & ((total + blanks > self.sum) | (total + blanks * rules.size < self.sum))
        if not rules.are_distinct(
            self.cell_numbers(rules)
        ):  # A blank might become an earlier crust.
            wrong &= ((values > 0) | (low & high)).all(axis=0)
        faulty = (low ^ high) & wrong
        faulty[1:] |= faulty[:-1].copy()
        lacks_one = (values > 0).all(axis=0) & ~has_both
        return Faults(faulty | lacks_one, np.where(lacks_one, NONE, total))

    @classmethod
    def describe_conflict(cls, cells: str, last: str, total: int | None) -> str:
        return (
            "lacks its lowest or highest value"
            if total is None
            else super().describe_conflict(cells, last, total)
        )

    def draw(self, pen: Pen) -> None:
        if pen.outside_clue(self.cells, self.sum, self.noun):
            pen.note("plain number: sandwich")


@dataclass(frozen=True)
class _Filling(Automaton):
    """A state is the crust that is due (0 before the first), the sum that is due, and the values
    of the filling as bits. Past the second crust it is ().
    """

    size: int
    total: int
    tracks_repeats: bool

    def start(self) -> tuple[int, ...]:
        return 0, self.total, 0

    def step(self, state: tuple[int, ...], value: int) -> tuple[int, ...] | None:
        is_crust, bit = value in (1, self.size), 1 << value if self.tracks_repeats else 0
        if not state:
            return None if is_crust and self.tracks_repeats else state
        crust, left, used = state
        if not crust:
            return (self.size + 1 - value, left, bit) if is_crust else state
        if value == crust:
            return None if left else ()
        return None if value > left or used & bit else (crust, left - value, used | bit)

    def accepts(self, state: tuple[int, ...]) -> bool:
        return not state
