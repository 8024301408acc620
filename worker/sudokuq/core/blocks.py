"""The building blocks in which each constraint describes itself to the solver.

A constraint's `blocks()` method returns some of these, and a full board must satisfy all of them
exactly when it satisfies the constraint. So the solver knows five kinds of block, and nothing about
thermometers or arrows. Cells are numbered row by row from 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.int16]
"""An array of cell values, signed so that they can be subtracted."""
Truths: TypeAlias = NDArray[np.bool_]
"""The result of testing each element of a `Values` array."""


class Allowed(NamedTuple):
    """Each cell holds one of `values`."""

    cells: Sequence[int]
    values: Collection[int]


class Distinct(NamedTuple):
    """No two cells hold the same value."""

    cells: Sequence[int]


class Pairs(NamedTuple):
    """The two values of each pair of cells satisfy `relation`.

    `relation` is called with NumPy arrays of first and second values, and must work element by
    element.
    """

    pairs: Sequence[tuple[int, int]]
    relation: Callable[[Values, Values], Truths]


class Sum(NamedTuple):
    """A weighted sum of cells equals `total`. Each term is a (cell, weight) pair."""

    terms: Sequence[tuple[int, int]]
    total: int = 0

    @classmethod
    def of(cls, cells: Sequence[int], total: int) -> "Sum":
        """Return the block that makes `cells` add up to `total`."""
        return cls([(cell, 1) for cell in cells], total)

    @classmethod
    def equal(cls, left: Sequence[int], right: Sequence[int]) -> "Sum":
        """Return the block that makes two lists of cells have the same sum."""
        return cls([(cell, 1) for cell in left] + [(cell, -1) for cell in right])


class Automaton(ABC):
    """A finite state machine that reads the values along a line, and accepts or rejects them.

    Subclasses are frozen dataclasses, so that equal automata share one transition table.
    """

    @abstractmethod
    def start(self) -> Hashable:
        """Return the state before any value has been read."""

    @abstractmethod
    def step(self, state: Any, value: int) -> Hashable:
        """Return the state after reading `value`, or None if the line can no longer be valid."""

    def accepts(self, state: Any) -> bool:
        """Return whether a line may end in this state."""
        return True


class Line(NamedTuple):
    """The automaton accepts the values of the cells, read in order. No cell is listed twice."""

    cells: Sequence[int]
    automaton: Automaton


Block: TypeAlias = Allowed | Distinct | Pairs | Sum | Line
