"""The answer `ambiguity`: the cells in which solutions differ, and givens that leave just one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.solutions import EXCLUDE, MANY
from sudokuq.core.solver.trials import TrialSolver
from sudokuq.judge.answers.question import Question

_STRIDE = 263  # A prime, by which cells are taken from all over the board.


def answer(question: Question) -> dict[str, Any] | None:
    if not question.has(MANY):
        return None
    trials, solution = question.trials(), question.solution
    differences = _differences(trials, question.puzzle, solution)
    repair = _repair(trials, solution, differences)
    givens = zip(question.cells(repair), solution[repair].tolist(), strict=True)
    return {
        "cells": question.cells(differences > 0),
        "repair": [{"cell": cell, "value": value} for cell, value in givens],
    }


def _differences(trials: TrialSolver, puzzle: Cells, solution: Cells) -> NDArray[np.intp]:
    """For each cell, how many of some other solutions differ in it. It is 0 only if none can."""
    known, differences = puzzle.copy(), np.zeros(len(puzzle), np.intp)
    for cell in np.flatnonzero(puzzle == 0):
        if not differences[cell]:
            known[cell] = solution[cell] + EXCLUDE
            other = trials.solve(known)
            known[cell] = solution[cell] if other is None else 0
            if other is not None:
                differences += other != solution
    return differences


def _repair(
    trials: TrialSolver, solution: Cells, differences: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Give every open cell, and take back each that is spare, the least telling ones first."""
    given, (cells,) = solution.copy(), differences.nonzero()
    for cell in cells[np.lexsort((cells * _STRIDE % len(given), differences[cells]))]:
        given[cell] += EXCLUDE
        given[cell] = 0 if trials.is_impossible(given) else solution[cell]
    return (given > 0) & (differences > 0)
