"""The answer `culprits`, for a puzzle with no solution: a minimal set of givens to blame.

Together the culprits have no solution, but removing any one of them leaves a solvable puzzle.
"""

import numpy as np

from sudokuq.core.board import Cells
from sudokuq.core.check import find_conflicts
from sudokuq.core.rules import Cell, RuleSet
from sudokuq.core.solutions import NO_SOLUTION
from sudokuq.judge.answers.question import Question


def answer(question: Question) -> list[Cell] | None:
    """Return the givens that remain after dropping each one that the contradiction does not need.

    Many sets may qualify. The most useful to a person is a direct conflict, and after that a
    contradiction that needs no guessing. Preferring those also avoids searching half-filled boards,
    which are the slowest to solve.
    """
    if not question.has(NO_SOLUTION):
        return None
    trials, kept = question.trials(), question.puzzle.copy()
    if trials.is_impossible_without_guessing(conflict := _smallest_conflict(question.rules, kept)):
        kept = conflict
    # Shrink with the cheap test first, if it applies, and then with the full search.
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


def _smallest_conflict(rules: RuleSet, puzzle: Cells) -> Cells:
    """Return the puzzle with only the givens of its smallest conflict, or empty if it has none."""
    heads, cells = find_conflicts(rules, puzzle[None])
    conflicts = [
        conflict_cells
        for conflict_cells in np.split(cells, heads["cells"].cumsum())
        if puzzle[conflict_cells].any()
    ]
    reduced, chosen = np.zeros_like(puzzle), min(conflicts, key=len, default=cells[:0])
    reduced[chosen] = puzzle[chosen]
    return reduced
