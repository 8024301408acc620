"""Helpers for checking a constraint. Values have a row for each cell, and a column a board."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.blocks import Truths, Values
from sudokuq.core.rules import RuleSet


class Faults(NamedTuple):
    """Which cells are at fault on which boards, and for a sum each board's total so far."""

    cells: Truths
    totals: NDArray[Any] | None = None


def sum_bounds(values: Values, size: int) -> tuple[Values, Values]:
    """The least and the most that they can add up to, whatever fills the blanks."""
    total, blanks = values.sum(axis=0, dtype=np.int16), (values == 0).sum(axis=0, dtype=np.int16)
    return total + blanks, total + blanks * size


def all_cells_faulty(boards: Truths, totals: NDArray[Any] | None = None) -> Faults:
    """On these boards all of a constraint's cells are at fault."""
    return Faults(boards[None], totals)


def wrong_sum(values: Values, wanted: int, size: int) -> Faults:
    least, most = sum_bounds(values, size)
    return all_cells_faulty((least > wanted) | (most < wanted), values.sum(axis=0))


def true_from_first(found: Truths) -> Truths:
    """True from each board's first true cell on."""
    return np.stack([*accumulate(found, np.logical_or)])


def pairs_in_window(length: int, window: int) -> list[tuple[int, int]]:
    """The places on a line that some `window` places in a row have both of."""
    return [(at, to) for at in range(length) for to in range(at + 1, min(at + window, length))]


def should_track_repeats(cells: Sequence[int], rules: RuleSet) -> bool:
    """Whether an automaton should remember the values of these cells, to prune repeats."""
    return rules.size <= 9 and rules.are_distinct(cells)
