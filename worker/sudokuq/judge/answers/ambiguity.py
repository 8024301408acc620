"""The answer `ambiguity`, for a puzzle with many solutions.

It lists the cells in which the solutions differ, and a *repair*: extra givens that leave exactly
one solution.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.solutions import EXCLUDE, MANY
from sudokuq.core.solver.trials import TrialSolver
from sudokuq.judge.answers.question import Question

# Ties between cells are broken by `cell * _STRIDE % cell count`. A prime above every board size
# makes that a shuffle, which spreads the cells all over the board.
_STRIDE = 263


def answer(question: Question) -> dict[str, Any] | None:
    if not question.has(MANY):
        return None
    trials, solution = question.trials(), question.solution
    differences = _count_differences(trials, question.puzzle, solution)
    repair = _choose_repair(trials, solution, differences)
    givens = zip(question.cells(repair), solution[repair].tolist(), strict=True)
    return {
        "cells": question.cells(differences > 0),
        "repair": [{"cell": cell, "value": value} for cell, value in givens],
    }


def _count_differences(trials: TrialSolver, puzzle: Cells, solution: Cells) -> NDArray[np.intp]:
    """Return, for each cell, how many of a sample of other solutions differ from `solution` there.

    The count is 0 only if every solution has the same value in that cell.
    """
    known, differences = puzzle.copy(), np.zeros(len(puzzle), np.intp)
    for cell in np.flatnonzero(puzzle == 0):
        if not differences[cell]:
            known[cell] = solution[cell] + EXCLUDE
            other = trials.solve(known)
            # A cell that cannot differ stays filled in, which makes the later trials easier.
            known[cell] = solution[cell] if other is None else 0
            if other is not None:
                differences += other != solution
    return differences


def _choose_repair(
    trials: TrialSolver, solution: Cells, differences: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Return a mask of the cells to add as givens, so that `solution` becomes the only one.

    Start with every ambiguous cell given, and remove each that turns out to be unnecessary. Cells
    that rule out the fewest other solutions are tried first.
    """
    given = solution.copy()
    (cells,) = differences.nonzero()
    for cell in cells[np.lexsort((cells * _STRIDE % len(given), differences[cells]))]:
        # The given is unnecessary if the others allow no other value in its cell.
        given[cell] += EXCLUDE
        given[cell] = 0 if trials.is_impossible(given) else solution[cell]
    return (given > 0) & (differences > 0)
