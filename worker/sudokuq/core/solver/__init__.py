"""Count solutions: a quick search first, and SAT for the puzzles on which that is slow.

Each puzzle starts afresh and work is counted, not timed, so an answer depends on nothing else.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import MANY, UNKNOWN, Goal
from sudokuq.core.solver import classic, general
from sudokuq.core.solver.model import Model, model_of

__all__ = ["Solver"]

_FREE_TRANSITIONS, _TRANSITIONS_A_STEP, _MOST_TRANSITIONS = 20_000, 20, 1_000_000
# Pieces of the search before SAT starts, and then for each piece of SAT's.
_HEAD_START, _TURN = 20, 5


class Solver:
    """Each puzzle may take `steps`, and `spent` is about how many all have taken.

    With ONE as `enough`, it looks for no second solution.
    """

    def __init__(self, rules: RuleSet, budget: int, stop_at: int = MANY) -> None:
        # A step takes time roughly in proportion to the board's side, so that is its price.
        self.steps, self.spent, self._enough = budget // rules.size, 0.0, stop_at
        most = min(_FREE_TRANSITIONS + self.steps * _TRANSITIONS_A_STEP, _MOST_TRANSITIONS)
        self._model = model = model_of(rules, most)
        self._search = None
        if model and not rules.is_classic:
            self.steps -= max(model.cost - _FREE_TRANSITIONS, 0) // _TRANSITIONS_A_STEP
            self._search = general.Search(model)
        # On groups alone SAT is much the better of the two. Sums and lines can go either way.
        self._rival = self._search if rules.sums or rules.constraints else None

    @property
    def is_encoded(self) -> bool:
        """Whether the budget was enough for that. If not, every answer is UNKNOWN."""
        return self._model is not None

    def count(
        self, puzzles: Cells, answers: NDArray[np.uint8], solutions: Cells, may_guess: bool = True
    ) -> Iterator[int]:
        """Fill in `answers` in order, and `solutions` with one for each puzzle that has any.

        After each short piece of work it yields how many are answered. It may be dropped there.
        """
        if not self._model:
            answers[:] = UNKNOWN
            yield len(puzzles)
            return
        goal, done = Goal(self.steps * may_guess, self._enough, self._spend), 0
        begin = self._search.begin if self._search else classic.search
        while done < len(puzzles):
            done += begin(puzzles[done:], goal, answers[done:], solutions[done:])
            last = done - 1
            if answers[last] == UNKNOWN and goal.steps:
                for answer in _race(self._model, self._rival, puzzles[last], goal, solutions[last]):
                    answers[last] = answer
                    if answer != UNKNOWN:
                        break
                    yield last
            yield done

    def _spend(self, steps: float) -> None:
        self.spent += steps


def _race(
    model: Model, search: general.Search | None, puzzle: Cells, goal: Goal, solution: Cells
) -> Iterator[int]:
    """The search and SAT take turns. Yields UNKNOWN after each piece, until one has the answer."""
    searching = search.resume(puzzle, goal, solution) if search else iter(())
    yield from islice(searching, _HEAD_START)
    from sudokuq.core.solver import sat  # Few runs need it, and it is slow to load.

    for answer in sat.search(model, puzzle, goal, solution):
        yield from chain([answer], islice(searching, _TURN))
    yield from searching
