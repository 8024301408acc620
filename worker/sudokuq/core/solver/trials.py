"""Solves many variations of one puzzle on a single shared budget.

The answers in `judge/answers/` use this to ask, for example, whether a puzzle is still unsolvable
without one of its givens.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import NO_SOLUTION, ONE, UNKNOWN
from sudokuq.core.solver import Solver


class OutOfBudget(Exception):
    """The solver's budget ran out before the question was settled."""


class TrialSolver:
    """Tests whether puzzles are solvable. Any method may raise OutOfBudget.

    `checkpoint` is called after each slice of work, and may raise an exception to stop the solver.
    """

    def __init__(self, rules: RuleSet, budget: int, checkpoint: Callable[[], None]) -> None:
        self._solver, self._checkpoint = Solver(rules, budget, stop_at=ONE), checkpoint

    def are_solvable(self, puzzles: Cells) -> NDArray[np.bool_]:
        solvable: NDArray[np.bool_] = self._run(puzzles, may_guess=True)[0] == ONE
        return solvable

    def solve(self, puzzle: Cells) -> Cells | None:
        """Return any one solution, or None if there is none."""
        answers, solutions = self._run(puzzle[None], may_guess=True)
        return solutions[0] if answers[0] == ONE else None

    def is_impossible(self, puzzle: Cells) -> bool:
        return self.solve(puzzle) is None

    def is_impossible_without_guessing(self, puzzle: Cells) -> bool:
        """Return whether propagation alone, without guessing, shows that there is no solution."""
        return bool(self._run(puzzle[None], may_guess=False)[0][0] == NO_SOLUTION)

    def _run(self, puzzles: Cells, may_guess: bool) -> tuple[NDArray[np.uint8], Cells]:
        """Return the answers and solutions, calling the checkpoint and enforcing the budget."""
        answers, solutions = np.zeros(len(puzzles), np.uint8), np.empty_like(puzzles)
        for _ in self._solver.count(puzzles, answers, solutions, may_guess):
            self._checkpoint()
            if self._solver.spent > self._solver.steps:
                raise OutOfBudget
        if may_guess and UNKNOWN in answers.tobytes():
            raise OutOfBudget
        return answers, solutions
