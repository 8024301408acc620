"""Count one puzzle's solutions by clause learning: find one, forbid it, look for another."""

from collections.abc import Generator, Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.solutions import EXCLUDE, MANY, NO_SOLUTION, ONE, UNKNOWN, Goal
from sudokuq.core.solver.encode import SumTooLarge, encode
from sudokuq.core.solver.formula import Formula
from sudokuq.core.solver.model import Model

# A step is one dead end or this many deductions, whichever comes first. Dead ends alone would
# be a poor measure: one takes a hundred times longer on a large killer than on a classic board.
_DEDUCTIONS_A_STEP = 200
_FREE_CLAUSES, _CLAUSES_A_STEP, _CLAUSES_A_PIECE = 300_000, 10, 10_000
_STEPS_A_CALL = 1_000  # Python handles signals only between calls.


def search(
    model: Model, puzzle: NDArray[np.uint8], goal: Goal, solution: NDArray[np.uint8]
) -> Iterator[int]:
    """Yield UNKNOWN after each piece of work, and at last the answer."""
    size, formula = model.size, Formula(model.size)
    for cell in puzzle.nonzero()[0].tolist():
        is_denied, value = divmod(int(puzzle[cell]), EXCLUDE)
        formula.any_of(-cell * size - value if is_denied else cell * size + value)
    budget = _Budget(formula, goal)
    goal.spend(size**3 / _CLAUSES_A_STEP)  # For the groups.
    if not (yield from budget.encode(model)):
        return
    if not (solvable := (yield from budget.solve())):
        yield UNKNOWN if solvable is None else NO_SOLUTION
        return
    chosen = [literal for literal in formula.solver.get_model()[: size**3] if literal > 0]
    solution[:] = [(literal - 1) % size + 1 for literal in chosen]
    formula.any_of(*(-literal for literal in chosen))
    another = False if goal.stop_at == ONE else (yield from budget.solve())
    yield UNKNOWN if another is None else MANY if another else ONE


class _Budget:
    def __init__(self, formula: Formula, goal: Goal) -> None:
        self._formula, self._solver = formula, formula.solver
        self._steps_left, self._spend = goal.steps, goal.spend

    def encode(self, model: Model) -> Generator[int, None, bool]:
        """Whether the steps were enough for that."""
        written = 0
        with suppress(SumTooLarge):
            for _ in encode(model, self._formula):
                if self._formula.clauses >= written + _CLAUSES_A_PIECE:
                    new, written = self._formula.clauses - written, self._formula.clauses
                    self._steps_left -= new // _CLAUSES_A_STEP * (written > _FREE_CLAUSES)
                    self._spend(new / _CLAUSES_A_STEP)
                    yield UNKNOWN
                    if self._steps_left <= 0:
                        return False
            return True
        return False

    def solve(self) -> Generator[int, None, bool | None]:
        """Whether there is a solution, or None if the steps run out first."""
        answer: bool | None = None
        while answer is None and self._steps_left > 0:
            share, before = min(self._steps_left, _STEPS_A_CALL), self._solver.accum_stats()
            self._solver.conf_budget(share)
            self._solver.prop_budget(share * _DEDUCTIONS_A_STEP)
            # Without expect_interrupt, python-sat holds the GIL and answers Ctrl-C by jumping
            # out of the solver's code with an error of its own.
            answer = self._solver.solve_limited(expect_interrupt=True)
            used = {name: n - before[name] for name, n in self._solver.accum_stats().items()}
            steps = max(used["conflicts"], used["propagations"] // _DEDUCTIONS_A_STEP, 1)
            self._steps_left -= steps
            self._spend(steps)
            yield UNKNOWN
        return answer
