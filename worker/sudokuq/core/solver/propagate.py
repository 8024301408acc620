"""Naked and hidden singles for many grids at once.

A cell's candidates are the bits of one word, value 1 in bit 0. Grids lie along the last axis,
so that one array operation advances them all.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sudokuq.core.rules import RuleSet
from sudokuq.core.vector import Boards

Candidates: TypeAlias = NDArray[Any]
"""A cell a row, a grid a column."""

# About 270 classic boards: enough to hide the cost of a NumPy call, and still within the cache.
_BLOCK_ELEMENTS = 132_000


class _Layout(NamedTuple):
    """The table as index arrays. A house is a group of n cells, which holds every value."""

    houses: NDArray[np.intp]  # A column of cells for each house.
    homes: NDArray[np.intp]  # A column of houses for each cell.
    tied: NDArray[np.intp]  # The cells that share a smaller group with another.
    peers: NDArray[np.intp]  # A column of those others for each tied cell.


def block_size(rules: RuleSet) -> int:
    """How many boards to take at once."""
    return max(_BLOCK_ELEMENTS // sum(table.size for table in _layout(rules)), 1)


def to_candidates(rules: RuleSet, boards: Boards) -> Candidates:
    # The word must hold the sum of a house's bits.
    word = np.uint16 if rules.size <= 12 else np.uint32
    masks = np.array([2**rules.size - 1, *(1 << bit for bit in range(rules.size))], word)
    return masks.take(boards.T)


def to_boards(solved: Candidates) -> Boards:
    boards: Boards = np.bitwise_count(solved.T - 1) + 1
    return boards


def narrow(rules: RuleSet, grids: Candidates) -> tuple[Candidates, NDArray[np.bool_]]:
    """Apply one round of singles, and say which grids have not met a contradiction.

    A grid that comes back alive and unchanged repeats no value in any group.
    """
    houses, homes, tied, peers = _layout(rules)
    fixed = grids * (grids & (grids - 1) == 0)
    members = fixed.take(houses, axis=0)
    placed = np.bitwise_or.reduce(members)
    repeats = np.add.reduce(members, dtype=grids.dtype) ^ placed
    grids = grids & ~_union(placed, homes) | fixed
    if tied.size:
        grids[tied] &= ~_union(fixed, peers)

    once, *later = grids.take(houses, axis=0)
    twice = np.zeros_like(once)
    for member in later:
        twice |= once & member
        once |= member
    hidden = grids & _union(once ^ twice, homes)
    grids = grids * (hidden == 0) | hidden

    missing = once ^ (2**rules.size - 1)
    return grids, (np.bitwise_or.reduce(repeats | missing) == 0) & (grids.min(axis=0) != 0)


def crowding(rules: RuleSet, marked: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """For each cell, roughly how many marked cells share its row, column or box."""
    houses, homes, *_ = _layout(rules)
    in_house = np.add.reduce(marked.view(np.uint8).take(houses, axis=0), dtype=np.uint8)
    around: NDArray[np.uint8] = np.add.reduce(in_house.take(homes[:3], axis=0), dtype=np.uint8)
    return around


def _union(masks: Candidates, table: NDArray[np.intp]) -> Candidates:
    union: Candidates = np.bitwise_or.reduce(masks.take(table, axis=0))
    return union


@lru_cache(maxsize=8)
def _layout(rules: RuleSet) -> _Layout:
    houses = list(dict.fromkeys(g.cells for g in rules.groups if len(g.cells) == rules.size))
    homes: list[list[int]] = [[] for _ in range(rules.size**2)]
    for number, house in enumerate(houses):
        for cell in house:
            homes[cell].append(number)
    together: defaultdict[int, set[int]] = defaultdict(set)
    for group in rules.groups:
        if 1 < len(group.cells) < rules.size:
            for cell in group.cells:
                together[cell].update(group.cells)
    peers = [sorted(cells - {cell}) for cell, cells in together.items()]
    return _Layout(_columns(houses), _columns(homes), np.array([*together]), _columns(peers))


def _columns(lists: Sequence[Sequence[int]]) -> NDArray[np.intp]:
    """Short lists repeat their first entry, which changes no union."""
    longest = max(map(len, lists), default=0)
    padded = [[*entries, *[entries[0]] * (longest - len(entries))] for entries in lists]
    return np.ascontiguousarray(np.array(padded, np.intp).T)
