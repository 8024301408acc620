"""Defines `Question`, the input of every `answer` function in this package."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.marks import Marks
from sudokuq.core.rules import Cell, RuleSet
from sudokuq.core.solutions import ONE, UNKNOWN
from sudokuq.core.solver.trials import OutOfBudget, TrialSolver
from sudokuq.core.techniques.basic_grades import Grade
from sudokuq.core.techniques.catalog import applies_to
from sudokuq.core.techniques.solving import StepSolver


class Question(NamedTuple):
    """Everything that is known about one board after its solutions have been counted.

    `puzzle` holds the givens, and is the board itself unless the job `has_puzzle`. `solutions` is
    the count, as a constant of `core.solutions`. If there are many, `solution` is one of them.
    `checkpoint` raises an exception if judging has to stop, and `job` returns the board as the
    fields of a job. `basic_grade` returns the puzzle's grade if the basic techniques solve it.
    """

    rules: RuleSet
    board: Cells
    puzzle: Cells
    has_puzzle: bool
    solutions: int
    solution: Cells
    budget: int
    checkpoint: Callable[[], None]
    job: Callable[[], dict[str, Any]]
    basic_grade: Callable[[], Grade | None]

    def has(self, solutions: int) -> bool:
        """Return whether the solution count is `solutions`. Raise OutOfBudget if it is unknown."""
        if self.solutions == UNKNOWN:
            raise OutOfBudget
        return self.solutions == solutions

    def trials(self) -> TrialSolver:
        """Return a solver for variations of the puzzle, with a full budget of its own."""
        return TrialSolver(self.rules, self.budget, self.checkpoint)

    def has_steps(self) -> bool:
        """Return whether the techniques that people use apply to this puzzle."""
        return applies_to(self.rules) and self.has(ONE)

    def step_solver(self) -> StepSolver:
        """Return a solver that works as a person would, with a full budget of its own."""
        return StepSolver(self.rules, self.solution, self.budget, self.checkpoint)

    def marks(self) -> Marks:
        """Return the player's pencil marks, or an empty list if the job has none."""
        marks: Marks = self.job().get("marks", [])
        return marks

    def cells(self, chosen: Cells | NDArray[np.bool_]) -> list[Cell]:
        """Return the (row, column) of each cell that is non-zero in `chosen`."""
        return [divmod(cell, self.rules.size) for cell in chosen.nonzero()[0].tolist()]
