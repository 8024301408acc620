"""Count solutions: a quick search first, and SAT for the puzzles on which that gives up.

Each puzzle starts afresh and work is counted, not timed, so an answer depends on nothing else.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.board import Cells
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import UNKNOWN
from sudokuq.core.solver import classic, general

__all__ = ["count_solutions"]


def count_solutions(
    rules: RuleSet, puzzles: Cells, budget: int, answers: NDArray[np.uint8], solutions: Cells
) -> Iterator[int]:
    """Fill in `answers`, and `solutions` where there is one, in order.

    After each short piece of work it yields how many puzzles are answered. It may be dropped there.
    """
    # A step takes time roughly in proportion to the board's side, so that is its price.
    steps = budget // rules.size
    search = classic.search if rules.is_classic else general.search
    done = 0
    while done < len(puzzles):
        done += search(rules, puzzles[done:], steps, answers[done:], solutions[done:])
        last = done - 1
        if answers[last] == UNKNOWN and steps:
            from sudokuq.core.solver import sat  # Few runs need it, and it is slow to load.

            for answer in sat.search(rules, puzzles[last], steps, solutions[last]):
                answers[last] = answer
                yield last
        yield done
