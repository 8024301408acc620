"""Counts one puzzle's solutions with a SAT solver: find one, forbid it, and look for another."""

from collections.abc import Generator, Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.solutions import EXCLUDE, MANY, NO_SOLUTION, ONE, UNKNOWN, SearchLimits
from sudokuq.core.solver.encode import SumTooLarge, encode
from sudokuq.core.solver.formula import Formula
from sudokuq.core.solver.model import Model

# A step is one SAT conflict (a dead end) or this many propagations, whichever comes first.
# Conflicts alone would be a poor measure: one takes a hundred times longer on a large killer than
# on a classic board.
_PROPAGATIONS_PER_STEP = 200
# Adding clauses uses up a puzzle's steps too, once the formula has more than _FREE_CLAUSES.
_FREE_CLAUSES = 300_000
_CLAUSES_PER_STEP = 10
_CLAUSES_PER_SLICE = 10_000
_STEPS_PER_CALL = 1_000  # Kept small, because Python handles signals only between solver calls.


def search(
    model: Model, puzzle: NDArray[np.uint8], limits: SearchLimits, solution: NDArray[np.uint8]
) -> Iterator[int]:
    """Yield UNKNOWN after each slice of work, and finally the answer if the steps last.

    The first solution found is written to `solution`.
    """
    size, formula = model.size, Formula(model.size)
    for cell in puzzle.nonzero()[0].tolist():
        is_excluded, value = divmod(int(puzzle[cell]), EXCLUDE)
        variable = cell * size + value
        formula.any_of(-variable if is_excluded else variable)
    solver = _BudgetedSolver(formula, limits)
    limits.spend(
        size**3 / _CLAUSES_PER_STEP
    )  # An estimate for encoding the rows, columns and boxes.
    if not (yield from solver.encode(model)):
        return
    if not (solvable := (yield from solver.solve())):
        yield UNKNOWN if solvable is None else NO_SOLUTION
        return
    # The first size³ variables stand for cell values, and exactly one is true for each cell.
    chosen = [literal for literal in formula.solver.get_model()[: size**3] if literal > 0]
    solution[:] = [(literal - 1) % size + 1 for literal in chosen]
    formula.any_of(*(-literal for literal in chosen))  # Forbid this solution.
    has_another = False if limits.stop_at == ONE else (yield from solver.solve())
    if has_another is None:
        yield UNKNOWN
    else:
        yield MANY if has_another else ONE


class _BudgetedSolver:
    """Encodes and solves a formula within a limited number of steps.

    Both methods are generators that yield UNKNOWN after each slice of work, and then return a
    result.
    """

    def __init__(self, formula: Formula, limits: SearchLimits) -> None:
        self._formula, self._solver = formula, formula.solver
        self._steps_left, self._spend = limits.steps, limits.spend

    def encode(self, model: Model) -> Generator[int, None, bool]:
        """Add the model to the formula. Return False if the steps run out or a sum is too large."""
        written = 0
        with suppress(SumTooLarge):
            for _ in encode(model, self._formula):
                if self._formula.clauses >= written + _CLAUSES_PER_SLICE:
                    new, written = self._formula.clauses - written, self._formula.clauses
                    if written > _FREE_CLAUSES:
                        self._steps_left -= new // _CLAUSES_PER_STEP
                    self._spend(new / _CLAUSES_PER_STEP)
                    yield UNKNOWN
                    if self._steps_left <= 0:
                        return False
            return True
        return False

    def solve(self) -> Generator[int, None, bool | None]:
        """Return whether the formula is satisfiable, or None if the steps run out first."""
        answer: bool | None = None
        while answer is None and self._steps_left > 0:
            allowance, before = min(self._steps_left, _STEPS_PER_CALL), self._solver.accum_stats()
            self._solver.conf_budget(allowance)
            self._solver.prop_budget(allowance * _PROPAGATIONS_PER_STEP)
            # Without expect_interrupt, python-sat holds the GIL and answers Ctrl-C by jumping
            # out of the solver's code with an error of its own.
            answer = self._solver.solve_limited(expect_interrupt=True)
            used = {name: n - before[name] for name, n in self._solver.accum_stats().items()}
            steps = max(used["conflicts"], used["propagations"] // _PROPAGATIONS_PER_STEP, 1)
            self._steps_left -= steps
            self._spend(steps)
            yield UNKNOWN
        return answer
