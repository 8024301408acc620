"""Helpers that several constraints use to check boards or to set up the solver.

As in `base.py`, `values` has a row for each cell and a column for each board, and a blank is 0.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.blocks import Truths, Values
from sudokuq.core.rules import RuleSet


class Faults(NamedTuple):
    """The result of checking one constraint on many boards.

    `cells[i, b]` is true if the constraint's cell i is at fault on board b. A single row stands for
    all the cells. A constraint on a sum also gives `totals`: each board's sum so far.
    """

    cells: Truths
    totals: NDArray[Any] | None = None


def sum_bounds(values: Values, size: int) -> tuple[Values, Values]:
    """Return, for each board, the least and the greatest sum that filling the blanks can give."""
    total, blanks = values.sum(axis=0, dtype=np.int16), (values == 0).sum(axis=0, dtype=np.int16)
    return total + blanks, total + blanks * size


def all_cells_faulty(boards: Truths, totals: NDArray[Any] | None = None) -> Faults:
    """Return Faults that blame all of the constraint's cells on each board marked in `boards`."""
    return Faults(boards[None], totals)


def wrong_sum(values: Values, wanted: int, size: int) -> Faults:
    """Blame all the cells on each board where they can no longer add up to `wanted`."""
    least, most = sum_bounds(values, size)
    return all_cells_faulty((least > wanted) | (most < wanted), values.sum(axis=0))


def true_from_first(found: Truths) -> Truths:
    """Return an array that is true, in each column, from the first true row of `found` onward."""
    return np.stack([*accumulate(found, np.logical_or)])


def pairs_in_window(length: int, window: int) -> list[tuple[int, int]]:
    """Return every pair of positions on a line that are fewer than `window` apart."""
    return [
        (first, second)
        for first in range(length)
        for second in range(first + 1, min(first + window, length))
    ]


def should_track_repeats(cells: Sequence[int], rules: RuleSet) -> bool:
    """Return whether an automaton on these cells should remember which values it has read.

    An automaton is the solver's state machine for a line of cells (`core/blocks.py`). Remembering
    lets it reject a repeat early, which is right only if the cells must differ. It also needs a
    state for each set of values, which is too many on boards larger than 9×9.
    """
    return rules.size <= 9 and rules.are_distinct(cells)
