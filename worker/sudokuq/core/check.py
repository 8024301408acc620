"""The rule check: find every broken rule on a set of boards that share one rule set."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.conflicts import NONE, Conflicts
from sudokuq.core.repeats import find_repeats
from sudokuq.core.rules import RULE_CODES, RuleSet


def find_conflicts(rules: RuleSet, boards: Cells, givens: Cells | None = None) -> Conflicts:
    """Return the conflicts of all `boards`, sorted by board.

    A board's conflicts come in this order: repeated values, cage sums, constraints, changed givens,
    and blanks. `givens` holds the puzzle that each board was filled in from.
    """
    found = [find_repeats(rules, boards), *find_variant_conflicts(rules, boards)]
    if givens is not None:
        found.append(_changed_givens(boards, givens))
    if rules.no_blanks:
        found.append(_blanks(boards))
    return Conflicts.merge(found)


def find_variant_conflicts(rules: RuleSet, boards: Cells) -> list[Conflicts]:
    """Return the conflicts with the cages' sums, and those with each constraint."""
    found = [_wrong_sums(rules, boards)] if rules.sums else []
    if rules.constraints:
        # Constraints take one row per cell and one column per board.
        values = np.ascontiguousarray(boards.T).astype(np.int16)
        found += [
            constraint.conflicts(values, rules, index)
            for index, constraint in enumerate(rules.constraints)
        ]
    return found


def _wrong_sums(rules: RuleSet, boards: Cells) -> Conflicts:
    """Return a conflict for each cage that exceeds its sum, or is full and falls short of it."""
    cage_numbers, targets, lengths, cells = _cage_arrays(rules)
    # The cages lie end to end in `values`, and reduceat() reduces each cage's columns to one.
    values, starts = boards[:, cells], np.cumsum(lengths) - lengths
    totals = np.add.reduceat(values, starts, axis=1, dtype=np.uint16)
    is_full = np.minimum.reduceat(values, starts, axis=1) > 0
    is_wrong = (totals > targets) | (is_full & (totals < targets))
    board, cage = is_wrong.nonzero()
    conflict_cells = cells[np.repeat(is_wrong, lengths, axis=1).nonzero()[1]]
    code = RULE_CODES["cage_sum"]
    return Conflicts.of(
        conflict_cells, board, code, cage_numbers[cage], totals[is_wrong], lengths[cage]
    )


@lru_cache(maxsize=32)
def _cage_arrays(rules: RuleSet) -> tuple[NDArray[Any], ...]:
    """Return the cages' numbers, sums and cell counts, and all their cells end to end."""
    numbers, totals, cells = zip(*rules.sums, strict=True)
    return np.array(numbers), np.array(totals), np.array([*map(len, cells)]), np.concatenate(cells)


def _changed_givens(boards: Cells, givens: Cells) -> Conflicts:
    """Return a conflict for each given that a board has changed or erased."""
    board, cell = np.divmod(np.flatnonzero((givens != 0) & (givens != boards)), boards.shape[1])
    return Conflicts.of(cell, board, RULE_CODES["given"], NONE, givens[board, cell], 1)


def _blanks(boards: Cells) -> Conflicts:
    """Return one conflict for each unfinished board, listing all its blank cells."""
    board, cell = np.divmod(np.flatnonzero(boards == 0), boards.shape[1])
    board, blank_counts = np.unique(board, return_counts=True)
    return Conflicts.of(cell, board, RULE_CODES["blank"], NONE, NONE, blank_counts)
