"""The answer `redundant`: the givens that can each be removed alone, leaving one solution."""

import numpy as np

from sudokuq.core.rules import Cell
from sudokuq.core.solutions import EXCLUDE, ONE
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    """Return each given whose cell can hold no other value, because of the other givens."""
    if not question.has(ONE):
        return None
    (givens,) = question.puzzle.nonzero()
    # One copy of the puzzle for each given, in which that given's value is excluded instead.
    variations = question.puzzle[None].repeat(len(givens), axis=0)
    variations[np.arange(len(givens)), givens] += EXCLUDE
    redundant = np.zeros(len(question.puzzle), np.bool_)
    redundant[givens] = ~question.trials().are_solvable(variations)
    return question.cells(redundant)
