"""Try many changed forms of one puzzle, all on one budget."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import NO_SOLUTION, ONE, UNKNOWN
from sudokuq.core.solver import Solver


class OutOfBudget(Exception):
    pass


class TrialSolver:
    """`pause` is called after each piece of work. Any method may raise OutOfBudget."""

    def __init__(self, rules: RuleSet, budget: int, pause: Callable[[], None]) -> None:
        self._solver, self._pause = Solver(rules, budget, stop_at=ONE), pause

    def are_solvable(self, puzzles: Cells) -> NDArray[np.bool_]:
        solvable: NDArray[np.bool_] = self._run(puzzles, may_guess=True)[0] == ONE
        return solvable

    def solve(self, puzzle: Cells) -> Cells | None:
        """Any one solution."""
        answers, solutions = self._run(puzzle[None], may_guess=True)
        return solutions[0] if answers[0] == ONE else None

    def is_impossible(self, puzzle: Cells) -> bool:
        return self.solve(puzzle) is None

    def is_impossible_without_guessing(self, puzzle: Cells) -> bool:
        """Whether that shows with no guess."""
        return bool(self._run(puzzle[None], may_guess=False)[0][0] == NO_SOLUTION)

    def _run(self, puzzles: Cells, may_guess: bool) -> tuple[NDArray[np.uint8], Cells]:
        answers, solutions = np.zeros(len(puzzles), np.uint8), np.empty_like(puzzles)
        for _ in self._solver.count(puzzles, answers, solutions, may_guess):
            self._pause()
            if self._solver.spent > self._solver.steps:
                raise OutOfBudget
        if may_guess and UNKNOWN in answers.tobytes():
            raise OutOfBudget
        return answers, solutions
