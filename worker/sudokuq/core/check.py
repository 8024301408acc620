"""The rule check, for boards under one rule set."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.conflicts import NONE, Conflicts
from sudokuq.core.repeats import find_repeats
from sudokuq.core.rules import RULE_CODES, RuleSet


def find_conflicts(rules: RuleSet, boards: Cells, givens: Cells | None = None) -> Conflicts:
    """For each board its repeats, then cage sums, constraints, changed givens and blanks."""
    found = [find_repeats(rules, boards)]
    if rules.sums:
        found.append(_wrong_sums(rules, boards))
    if rules.constraints:
        values = np.ascontiguousarray(boards.T).astype(np.int16)
        found += [each.conflicts(values, rules, at) for at, each in enumerate(rules.constraints)]
    if givens is not None:
        found.append(_changed_givens(boards, givens))
    if rules.no_blanks:
        found.append(_blanks(boards))
    return Conflicts.merge(found)


def _wrong_sums(rules: RuleSet, boards: Cells) -> Conflicts:
    numbers, wanted, lengths, cells = _cages(rules)
    values, starts = boards[:, cells], np.cumsum(lengths) - lengths
    totals = np.add.reduceat(values, starts, axis=1, dtype=np.uint16)
    full = np.minimum.reduceat(values, starts, axis=1) > 0
    wrong = (totals > wanted) | (full & (totals < wanted))
    board, cage = wrong.nonzero()
    at_fault = cells[np.repeat(wrong, lengths, axis=1).nonzero()[1]]
    code = RULE_CODES["cage_sum"]
    return Conflicts.of(at_fault, board, code, numbers[cage], totals[wrong], lengths[cage])


@lru_cache(maxsize=32)
def _cages(rules: RuleSet) -> tuple[NDArray[Any], ...]:
    numbers, totals, cells = zip(*rules.sums, strict=True)
    return np.array(numbers), np.array(totals), np.array([*map(len, cells)]), np.concatenate(cells)


def _changed_givens(boards: Cells, givens: Cells) -> Conflicts:
    board, cell = np.divmod(np.flatnonzero((givens != 0) & (givens != boards)), boards.shape[1])
    return Conflicts.of(cell, board, RULE_CODES["given"], NONE, givens[board, cell], 1)


def _blanks(boards: Cells) -> Conflicts:
    board, cell = np.divmod(np.flatnonzero(boards == 0), boards.shape[1])
    board, blanks = np.unique(board, return_counts=True)
    return Conflicts.of(cell, board, RULE_CODES["blank"], NONE, NONE, blanks)
