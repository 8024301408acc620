"""What each answer has to go on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.rules import Cell, RuleSet
from sudokuq.core.solutions import UNKNOWN
from sudokuq.core.solver.trials import OutOfBudget, TrialSolver


class Question(NamedTuple):
    """One board. Where its puzzle has many solutions, `solution` is one of them."""

    rules: RuleSet
    board: Cells
    puzzle: Cells
    solutions: int
    solution: Cells
    budget: int
    pause: Callable[[], None]
    job: Callable[[], dict[str, Any]]

    def has(self, solutions: int) -> bool:
        """Raises OutOfBudget if that is not known."""
        if self.solutions == UNKNOWN:
            raise OutOfBudget
        return self.solutions == solutions

    def trials(self) -> TrialSolver:
        return TrialSolver(self.rules, self.budget, self.pause)

    def cells(self, chosen: Cells | NDArray[np.bool_]) -> list[Cell]:
        """The places of those that are not 0."""
        return [divmod(cell, self.rules.size) for cell in chosen.nonzero()[0].tolist()]
