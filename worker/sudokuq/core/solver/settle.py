"""Answer the easier puzzles of a block without SAT: singles, and a few guesses where they stall.

A guess splits a grid in two and both halves stay in the block, so the branches of all puzzles
advance together. A puzzle that needs too many guesses is left to clause learning.
"""

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import Count
from sudokuq.core.solver.propagate import Candidates, crowding, narrow, to_boards, to_candidates
from sudokuq.core.vector import Boards, find_invalid

_MAX_GUESSES = 32
# With fewer boards to share the cost of each NumPy call, SAT is quicker than guessing.
_FEWEST_TO_GUESS = 12

_NONE, _MANY = Count("none"), Count("many")


def settle_block(rules: RuleSet, puzzles: Boards, budget: int) -> list[tuple[Count | None, int]]:
    """For each puzzle, its count or None if it needs a search, and the guesses spent on it."""
    # Singles know nothing of sums, so guesses among cages would be blind.
    worth_guessing = len(puzzles) >= _FEWEST_TO_GUESS and not rules.sums
    allowance = min(_MAX_GUESSES, budget // 2) if worth_guessing else 0
    found = np.zeros(len(puzzles), np.intp)
    wanted = np.zeros(len(puzzles), np.intp)  # Guesses made, and then those that were refused.
    solutions = np.zeros_like(puzzles)

    owners = np.arange(len(puzzles))
    if rules.sums:
        owners = owners[~find_invalid(rules, puzzles)]
    grids = to_candidates(rules, puzzles[owners])
    while len(owners):
        before = grids
        grids, alive = narrow(rules, before)
        (stalled,) = (alive & (grids == before).all(axis=0)).nonzero()
        if not len(stalled):
            grids, owners = grids.compress(alive, axis=1), owners[alive]
            continue
        ends = grids.take(stalled, axis=1)
        is_open = (ends & (ends - 1)).any(axis=0)
        solved, forks = stalled[~is_open], stalled[is_open]
        if len(solved):
            boards = to_boards(grids.take(solved, axis=1))
            solutions[owners[solved]] = boards
            np.add.at(found, owners[solved], ~find_invalid(rules, boards) if rules.sums else 1)
        np.add.at(wanted, owners[forks], 1)

        alive[solved] = False
        alive &= ((found < 2) & (wanted <= allowance))[owners]
        (kept,), forks = alive.nonzero(), forks[alive[forks]]
        columns = np.concatenate([kept, forks])
        grids, owners = grids.take(columns, axis=1), owners[columns]
        if len(forks):
            _guess(rules, grids, np.searchsorted(kept, forks), np.arange(len(kept), len(columns)))

    return [
        (_count(number, guesses <= allowance, solution), min(guesses, allowance))
        for number, guesses, solution in zip(
            found.tolist(), wanted.tolist(), solutions, strict=True
        )
    ]


def _guess(
    rules: RuleSet, grids: Candidates, originals: NDArray[np.intp], copies: NDArray[np.intp]
) -> None:
    """Fix a cell to its lowest candidate in each original, and rule that out in its copy."""
    forks = grids.take(originals, axis=1)
    choices = np.bitwise_count(forks)
    # Fewest candidates first (a fixed cell wraps round to last), then most pairs nearby,
    # because that is where a guess sets off the longest chain of singles.
    rank = (choices - 2).astype(np.uint16) << 8 | ~crowding(rules, choices == 2)
    cells = rank.argmin(axis=0)
    masks = grids[cells, originals]
    rest = masks & (masks - 1)
    grids[cells, originals] = masks ^ rest
    grids[cells, copies] = rest


def _count(found: int, exhausted: bool, solution: Boards) -> Count | None:
    if found > 1:
        return _MANY
    if not exhausted:
        return None
    return Count("one", solution.tobytes()) if found else _NONE
