"""The answer `culprits`: givens that have no solution together, but do without any one."""

import numpy as np

from sudokuq.core.board import Cells
from sudokuq.core.check import find_conflicts
from sudokuq.core.rules import Cell, RuleSet
from sudokuq.core.solutions import NO_SOLUTION
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    """Drop each given that the contradiction can do without.

    Of the many right answers, a person is best served by a clash, and next by a contradiction that
    needs no guess. Keeping to those also avoids half-filled boards, which are the slow ones.
    """
    if not question.has(NO_SOLUTION):
        return None
    trials, kept = question.trials(), question.puzzle.copy()
    if trials.is_impossible_without_guessing(clash := _smallest_clash(question.rules, kept)):
        kept = clash
    tests = (
        [trials.is_impossible_without_guessing]
        if trials.is_impossible_without_guessing(kept)
        else []
    )
    for is_impossible in *tests, trials.is_impossible:
        for cell in np.flatnonzero(kept):
            kept[cell] = 0
            if not is_impossible(kept):
                kept[cell] = question.puzzle[cell]
    return question.cells(kept)


def _smallest_clash(rules: RuleSet, puzzle: Cells) -> Cells:
    """The puzzle with only the givens of that conflict, or with none."""
    heads, cells = find_conflicts(rules, puzzle[None])
    clashes = [some for some in np.split(cells, heads["cells"].cumsum()) if puzzle[some].any()]
    clash, chosen = np.zeros_like(puzzle), min(clashes, key=len, default=cells[:0])
    clash[chosen] = puzzle[chosen]
    return clash
