"""The building blocks from which each kind of constraint tells the solver what it means.

Cells are numbered row by row. A constraint's blocks hold together exactly when it does.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.int16]
Truths: TypeAlias = NDArray[np.bool_]


class Allowed(NamedTuple):
    """Each cell holds one of `values`."""

    cells: Sequence[int]
    values: Collection[int]


class Distinct(NamedTuple):
    """No two cells hold the same value."""

    cells: Sequence[int]


class Pairs(NamedTuple):
    """The values of each pair of cells are in the relation, which is asked of whole arrays."""

    pairs: Sequence[tuple[int, int]]
    relation: Callable[[Values, Values], Truths]


class Sum(NamedTuple):
    """Each term is a cell and what its value is multiplied by. They add up to `total`."""

    terms: Sequence[tuple[int, int]]
    total: int = 0

    @classmethod
    def of(cls, cells: Sequence[int], total: int) -> "Sum":
        return cls([(cell, 1) for cell in cells], total)

    @classmethod
    def equal(cls, some: Sequence[int], others: Sequence[int]) -> "Sum":
        return cls([(cell, 1) for cell in some] + [(cell, -1) for cell in others])


class Automaton(ABC):
    """Reads values one by one. Subclasses are frozen dataclasses, so equal ones share a table."""

    @abstractmethod
    def start(self) -> Hashable: ...

    @abstractmethod
    def step(self, state: Any, value: int) -> Hashable:
        """The next state, or None if the line can no longer be right."""

    def accepts(self, state: Any) -> bool:
        """Whether a line may end in this state."""
        return True


class Line(NamedTuple):
    """The automaton accepts the values of the cells, in order. No cell comes twice."""

    cells: Sequence[int]
    automaton: Automaton


Block: TypeAlias = Allowed | Distinct | Pairs | Sum | Line
