"""The answer `redundant`: the givens that can each be removed alone."""

import numpy as np

from sudokuq.core.rules import Cell
from sudokuq.core.solutions import EXCLUDE, ONE
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    """A given is redundant if the others allow no other value in its cell."""
    if not question.has(ONE):
        return None
    (givens,) = question.puzzle.nonzero()
    denials = question.puzzle[None].repeat(len(givens), axis=0)
    denials[np.arange(len(givens)), givens] += EXCLUDE
    redundant = np.zeros(len(question.puzzle), np.bool_)
    redundant[givens] = ~question.trials().are_solvable(denials)
    return question.cells(redundant)
