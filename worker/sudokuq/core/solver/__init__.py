"""Count a puzzle's solutions: NumPy settles what it can, many boards at once, and SAT the rest."""

from collections.abc import Iterator

from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import Count
from sudokuq.core.solver.propagate import block_size
from sudokuq.core.solver.settle import settle_block
from sudokuq.core.solver.warm import search_warm
from sudokuq.core.vector import Boards

__all__ = ["count_solutions"]


def count_solutions(rules: RuleSet, puzzles: Boards, budget: int) -> Iterator[Count]:
    """Answer in order, with at most one block and one search between two answers.

    No solver is held across a yield, so the caller may pause or drop the iterator anywhere.
    """
    step = block_size(rules)
    for start in range(0, len(puzzles), step):
        block = puzzles[start : start + step]
        for place, (count, spent) in enumerate(settle_block(rules, block, budget)):
            yield count or search_warm(rules, block[place].tobytes(), budget - spent)
