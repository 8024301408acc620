"""The rule check for one board."""

from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from sudokuq.core.board import Board
from sudokuq.core.rules import Group, Rule, RuleSet


class Clash(NamedTuple):
    """A conflict as the core finds it: its cells are numbers, not yet rows and columns."""

    rule: Rule
    number: int | None
    value: int
    cells: tuple[int, ...]


def find_clashes(rules: RuleSet, board: Board, givens: Board | None = None) -> list[Clash]:
    """List repeats in the table's order and by value, then cage sums, then changed givens."""
    clashes = []
    for group, values_in in _readers(rules):
        filled = bytes(values_in(board)).replace(b"\0", b"")
        if len(distinct := set(filled)) == len(filled):
            continue
        for value in sorted(distinct):
            if filled.count(value) > 1:
                cells = tuple(cell for cell in group.cells if board[cell] == value)
                clashes.append(Clash(group.rule, group.number, value, cells))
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


@lru_cache(maxsize=32)
def _readers(rules: RuleSet) -> list[tuple[Group, Callable[[Board], tuple[int, ...]]]]:
    return [(group, itemgetter(*group.cells)) for group in rules.groups if len(group.cells) > 1]
