"""The `between` constraint: a line whose inner values lie between the values at its two ends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sudokuq.constraints.base import OnCells
from sudokuq.constraints.checks import Faults
from sudokuq.constraints.fields import with_length
from sudokuq.constraints.pen import Pen
from sudokuq.core.blocks import Automaton, Block, Line, Values
from sudokuq.core.rules import RuleSet
from sudokuq.schema import CellField


class Between(OnCells):
    """Each inner value lies strictly between the two ends."""

    noun, conflict_text = "between line", "does not stay between its ends at {cells}"
    type: Literal["between"]
    cells: tuple[CellField, ...] = with_length(at_least=3)

    def blocks(self, rules: RuleSet) -> Iterable[Block]:
        first, *inner, last = self.cell_numbers(rules)
        yield Line([first, last, *inner], _BetweenAutomaton())

    def faults(self, values: Values, rules: RuleSet) -> Faults:
        ends, inner = values[[0, -1]], values[1:-1]
        low, high, filled = ends.min(axis=0), ends.max(axis=0), inner > 0
        # If one end is blank, `low` is 0 and `high` is the filled end. The inner values must then
        # be all above that end or all below it.
        straddles = (inner > high).any(axis=0) & (filled & (inner < high)).any(axis=0)
        outside = np.where(low, (inner <= low) | (inner >= high), (inner == high) | straddles)
        faulty = np.zeros(values.shape, np.bool_)
        faulty[1:-1] = outside & filled & (high > 0)
        no_value_fits = (low > 0) & (high - low < 2)
        faulty[[0, -1]] = (ends > 0) & (faulty.any(axis=0) | no_value_fits)
        return Faults(faulty)

    def draw(self, pen: Pen) -> None:
        pen.line(self.cells, "grey", 0.12)
        for end in self.cells[0], self.cells[-1]:
            pen.shape(end, 0.8, "paper", "pencil")


@dataclass(frozen=True)
class _BetweenAutomaton(Automaton):
    """Reads the two ends, and then accepts only values that lie between them.

    The state is the ends that have been read so far, the smaller one first.
    """

    def start(self) -> tuple[int, ...]:
        return ()

    def step(self, ends: tuple[int, ...], value: int) -> tuple[int, ...] | None:
        if len(ends) < 2:
            return tuple(sorted([*ends, value]))
        return ends if ends[0] < value < ends[1] else None
