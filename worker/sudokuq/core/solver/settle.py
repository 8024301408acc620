"""Answer what a block of puzzles allows without SAT: singles, and guesses where they stall.

A guess splits a grid in two and both halves stay in the array, so the branches of many puzzles
advance together. A puzzle that branches too much is left to clause learning.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import Count
from sudokuq.core.solver.propagate import (
    Candidates,
    block_size,
    crowding,
    narrow,
    to_boards,
    to_candidates,
)
from sudokuq.core.vector import Boards, find_invalid

_MAX_GUESSES = 1_000
# With fewer boards to share the cost of each NumPy call, SAT is quicker than guessing.
_FEWEST_TO_GUESS = 16


def settle_block(rules: RuleSet, puzzles: Boards, steps: int) -> Iterator[tuple[Count | None, int]]:
    """For each puzzle in turn, its count (None if it needs a search) and its steps left."""
    # Singles know nothing of sums, so guesses among cages would be blind.
    worth_guessing = len(puzzles) >= _FEWEST_TO_GUESS and not rules.sums
    block = _Block(rules, puzzles, min(_MAX_GUESSES, steps // 2) if worth_guessing else 0)
    for puzzle in range(len(puzzles)):
        while len(block.owners) and block.owners[0] == puzzle:
            block.advance()
        yield block.count(puzzle), steps - block.guesses.item(puzzle)


class _Block:
    """The live grids of some puzzles, in the puzzles' order. `owners` says whose each one is."""

    def __init__(self, rules: RuleSet, puzzles: Boards, allowance: int) -> None:
        self._rules = rules
        self._allowance = allowance
        # Only the leading grids advance, so that early answers do not wait for later puzzles.
        self._width = 6 * block_size(rules)
        # Branches that multiply and do not die mark a sparse board, which SAT answers at once.
        self._most_branches = block_size(rules) // 2
        self._found = np.zeros(len(puzzles), np.intp)
        self._given_up = np.zeros(len(puzzles), np.bool_)
        self._solutions = np.zeros_like(puzzles)
        self.guesses = np.zeros(len(puzzles), np.intp)
        self.owners = np.arange(len(puzzles))
        if rules.sums:
            self.owners = self.owners[~find_invalid(rules, puzzles)]
        self._grids = to_candidates(rules, puzzles[self.owners])

    def count(self, puzzle: int) -> Count | None:
        """The answer for a puzzle that has no grid left."""
        found = self._found.item(puzzle)
        if found > 1:
            return Count("many")
        if self._given_up[puzzle]:
            return None
        return Count("one", self._solutions[puzzle].tobytes()) if found else Count("none")

    def advance(self) -> None:
        """Apply one round of singles, drop the grids that are done, and split those that stall."""
        before = self._grids[:, : self._width]
        after, alive = narrow(self._rules, before)
        (stalled,) = (alive & (after == before).all(axis=0)).nonzero()
        before[:] = after
        if not len(stalled) and alive.all():
            return
        keep = np.ones(len(self.owners), np.bool_)
        keep[: len(alive)] = alive

        ends = after.take(stalled, axis=1)
        is_open = (ends & (ends - 1)).any(axis=0)
        solved, forks = stalled[~is_open], stalled[is_open]
        keep[solved] = False
        if len(solved):
            self._record(solved)
        wanted = self._tally(forks)
        self._given_up |= self.guesses + wanted > self._allowance
        self._given_up |= self._tally(keep) > self._most_branches
        going_on = (self._found < 2) & ~self._given_up
        self.guesses += wanted * going_on
        keep &= going_on[self.owners]
        self._rebuild(keep, forks[keep[forks]])

    def _tally(self, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> NDArray[np.intp]:
        """How many of the chosen grids each puzzle owns."""
        return np.bincount(self.owners[chosen], minlength=len(self._found))

    def _record(self, solved: NDArray[np.intp]) -> None:
        boards = to_boards(self._grids.take(solved, axis=1))
        if self._rules.sums:
            sound = ~find_invalid(self._rules, boards)
            solved, boards = solved[sound], boards[sound]
        self._solutions[self.owners[solved]] = boards
        self._found += self._tally(solved)

    def _rebuild(self, keep: NDArray[np.bool_], forks: NDArray[np.intp]) -> None:
        """Keep some grids. A fork becomes two: one fixes a cell, and one rules that value out."""
        columns = np.sort(np.concatenate([keep.nonzero()[0], forks]))
        self._grids, self.owners = self._grids.take(columns, axis=1), self.owners[columns]
        if len(forks):
            firsts = np.searchsorted(columns, forks)
            cells = _cells_to_guess(self._rules, self._grids.take(firsts, axis=1))
            masks = self._grids[cells, firsts]
            rest = masks & (masks - 1)
            self._grids[cells, firsts] = masks ^ rest
            self._grids[cells, firsts + 1] = rest


def _cells_to_guess(rules: RuleSet, grids: Candidates) -> NDArray[np.intp]:
    """Fewest candidates first, then most pairs nearby, where a guess sets off most singles."""
    choices = np.bitwise_count(grids)
    # A fixed cell wraps round to 255, and so comes last.
    rank = (choices - 2).astype(np.uint16) << 8 | ~crowding(rules, choices == 2)
    cells: NDArray[np.intp] = rank.argmin(axis=0)
    return cells
