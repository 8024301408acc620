"""The rule check for one board.

One long integer holds a small counter for each group, so a single addition counts a cell in all
of its groups.
"""

from functools import lru_cache
from typing import NamedTuple

from sudokuq.core.board import Board
from sudokuq.core.rules import Rule, RuleSet

_COUNTER_BITS = 5  # Enough to count the 25 cells of the longest group.


class Clash(NamedTuple):
    """A conflict as the core finds it: its cells are numbers, not yet rows and columns."""

    rule: Rule
    number: int | None
    value: int
    cells: tuple[int, ...]


def find_clashes(rules: RuleSet, board: Board, givens: Board | None = None) -> list[Clash]:
    """List repeats in the table's order and by value, then cage sums, then changed givens."""
    clashes = []
    for place, value in _repeats(rules, board):
        rule, number, cells = rules.groups[place]
        holders = tuple([cell for cell in cells if board[cell] == value])
        clashes.append(Clash(rule, number, value, holders))
    for cage in rules.sums:
        values = [board[cell] for cell in cage.cells]
        total = sum(values)
        if total > cage.total or (total < cage.total and all(values)):
            clashes.append(Clash("cage_sum", cage.number, total, cage.cells))
    if givens is not None:
        clashes += [
            Clash("given", None, given, (cell,))
            for cell, given in enumerate(givens)
            if given and board[cell] != given
        ]
    return clashes


def _repeats(rules: RuleSet, board: Board) -> list[tuple[int, int]]:
    """Each repeat, as its group's place in the table and its value."""
    ones, above_one = _counters(rules)
    counters = [0] * (rules.size + 1)
    for value, one_in_each_group in zip(board, ones, strict=True):
        counters[value] += one_in_each_group
    repeats = []
    for value in range(1, rules.size + 1):
        repeated = counters[value] & above_one
        while repeated:
            place = (repeated.bit_length() - 1) // _COUNTER_BITS
            repeated &= (1 << place * _COUNTER_BITS) - 1
            repeats.append((place, value))
    return sorted(repeats)


@lru_cache(maxsize=16)
def _counters(rules: RuleSet) -> tuple[list[int], int]:
    """What each cell adds to the counters, and the bits that only a count above one can set."""
    ones, above_one = [0] * rules.size**2, 0
    for place, group in enumerate(rules.groups):
        one = 1 << place * _COUNTER_BITS
        above_one |= one * (2**_COUNTER_BITS - 2)
        for cell in group.cells:
            ones[cell] |= one
    return ones, above_one
