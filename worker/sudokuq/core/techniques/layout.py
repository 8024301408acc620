"""The tables that describe a board's groups to the techniques.

Values count from 0 here. A candidate is the number `16 * cell + value`. Requirements are numbered
too: first one for each cell, and then `size` of them for each house, one for each value. A
requirement's options are a bitmask of *positions*: the values of a cell, or the cells of a house.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sudokuq.core.kernels import IntArray, helper
from sudokuq.core.rules import Group, RuleSet


class Layout(NamedTuple):
    """Tables for one rule set. A row that varies in length is a list, as in `grid.append`."""

    size: int
    cell_count: int
    house_count: int  # The boxes or regions come first, then the rows, the columns and any others.
    houses: IntArray  # [house, position]: a cell.
    members: IntArray  # [requirement, position]: a candidate.
    homes: IntArray  # [candidate]: a list of `16 * requirement + position`, with its cell's first.
    peers: IntArray  # [cell]: a list of cells.
    sees: IntArray  # [cell, cell]: 1 if they are peers.
    bit_in: IntArray  # [cell, house]: the bit of its position, or 0 if it is not in that house.
    seen_in: IntArray  # [cell, house]: the positions that it sees.
    seen_with: (
        IntArray  # [house, position]: those that a cell outside the house sees along with it.
    )
    has_other_peers: IntArray  # [cell]: 1 if it has a peer with which it shares no house.


@helper
def requirement_of(layout: Layout, house: int, value: int) -> int:
    return layout.cell_count + house * layout.size + value


@helper
def house_of(layout: Layout, requirement: int) -> int:
    """Return the house of a requirement, or a negative number for a cell's."""
    return (requirement - layout.cell_count) // layout.size


@lru_cache(maxsize=32)
def houses_of(rules: RuleSet) -> list[Group]:
    """Return the houses in the order of their numbers."""
    size, groups = rules.size, rules.groups
    houses = [*groups[2 * size : 3 * size], *groups[: 2 * size]]
    known = {house.cells for house in houses}
    for group in groups[3 * size :]:
        if len(group.cells) == size and group.cells not in known:
            houses.append(group)
            known.add(group.cells)
    return houses


@lru_cache(maxsize=32)
def layout_of(rules: RuleSet) -> Layout:
    size, cell_count = rules.size, rules.size**2
    houses, positions = np.array([house.cells for house in houses_of(rules)]), np.arange(size)
    bit_in = np.zeros((cell_count, len(houses)), np.int32)
    bit_in[houses, np.arange(len(houses))[:, None]] = 1 << positions
    sees = rules.sees.astype(np.int32)
    seen_in = sees[:, houses] @ (1 << positions)
    from_outside = np.where(bit_in, 0, seen_in)[:, :, None]
    seen_with = np.bitwise_or.reduce(from_outside * (from_outside >> positions & 1))
    shares_house = (bit_in > 0) @ (bit_in > 0).T

    of_cells = 16 * np.arange(cell_count)[:, None] + positions
    of_houses = 16 * houses[:, None, :] + positions[:, None]
    members = np.concatenate([of_cells, of_houses.reshape(-1, size)])
    homes: list[list[int]] = [[] for _ in range(16 * cell_count)]
    for requirement, candidates in enumerate(members.tolist()):
        for position, candidate in enumerate(candidates):
            homes[candidate].append(16 * requirement + position)

    tables = (
        houses,
        members,
        _as_lists(homes),
        _as_lists([np.flatnonzero(row).tolist() for row in sees]),
        sees,
        bit_in,
        seen_in,
        seen_with,
        (rules.sees & ~shares_house).any(axis=1),
    )
    arrays = [np.ascontiguousarray(table, np.int32) for table in tables]
    return Layout(size, cell_count, len(houses), *arrays)


def _as_lists(lists: list[list[int]]) -> list[list[int]]:
    width = max(map(len, lists))
    return [[len(items), *items, *[0] * (width - len(items))] for items in lists]
