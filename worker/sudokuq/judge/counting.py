"""Count solutions for boards under mixed rules, in input order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sudokuq.core.board import Board
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import Count

Question = tuple[RuleSet, Board, int]
"""The rules, the puzzle and the budget."""


def count_each(questions: Sequence[Question]) -> Iterator[Count]:
    """Answer lazily, so that a caller can stop when its time is up."""
    if not questions:
        return
    from sudokuq.core.solver import count_solutions  # A producer never loads the solver.

    alike = defaultdict(list)
    for rules, puzzle, budget in questions:
        alike[rules, budget].append(puzzle)
    answers = {}
    for (rules, budget), puzzles in alike.items():
        stack = np.frombuffer(b"".join(puzzles), np.uint8).reshape(len(puzzles), -1)
        answers[rules, budget] = count_solutions(rules, stack, budget)
    for rules, _, budget in questions:
        yield next(answers[rules, budget])
