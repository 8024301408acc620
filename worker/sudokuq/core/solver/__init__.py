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
    """Answer in order, with some array passes and at most one search between two answers.

    No solver is held across a yield, so the caller may pause or drop the iterator anywhere.
    """
    # A step takes time roughly in proportion to the board's side, so that is its price.
    steps = budget // rules.size
    length = block_size(rules)
    for start in range(0, len(puzzles), length):
        block = puzzles[start : start + length]
        for place, (count, steps_left) in enumerate(settle_block(rules, block, steps)):
            yield count or search_warm(rules, block[place].tobytes(), steps_left)
