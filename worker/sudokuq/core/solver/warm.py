"""Keep the solvers of recent rule sets, so that a puzzle does not pay for encoding.

A solver is taken out while in use and put back only after a search that ended normally. So no
two threads share one, an interrupted one is dropped, and there is no lock for a fork to inherit.
"""

from collections import OrderedDict
from contextlib import suppress

from sudokuq.core.board import Board
from sudokuq.core.rules import RuleSet
from sudokuq.core.solutions import Count
from sudokuq.core.solver.search import Searcher

MAX_SOLVERS = 16
# Variables and clauses over all idle solvers. The latest is kept whatever it weighs.
MAX_WEIGHT = 400_000

idle: OrderedDict[RuleSet, Searcher] = OrderedDict()


def search_warm(rules: RuleSet, puzzle: Board, steps: int) -> Count:
    searcher = idle.pop(rules, None) or Searcher(rules)
    count = searcher.count(puzzle, steps)
    if not searcher.worn:
        idle[rules] = searcher
        _evict()
    return count


def _evict() -> None:
    with suppress(KeyError):  # Other threads took them all meanwhile.
        while len(idle) > 1 and _too_many([*idle.values()]):
            idle.popitem(last=False)


def _too_many(searchers: list[Searcher]) -> bool:
    return len(searchers) > MAX_SOLVERS or sum(each.weight for each in searchers) > MAX_WEIGHT
