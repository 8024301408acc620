"""The state of a puzzle that is being solved, and what every technique does with it.

A technique only describes a step in the grid's lists. `stepping.py` then applies the step.
"""

from typing import NamedTuple

import numpy as np

from sudokuq.core.kernels import IntArray, helper, lowest_bit_index
from sudokuq.core.techniques.layout import Layout, requirement_of

# The entries of `Grid.tally`. The last five describe the latest step.
BLANKS, WORK, MAX_WORK, METHOD, TECHNIQUE, RATING, PLACED, DEADLY_CELLS = range(8)


class Grid(NamedTuple):
    """Arrays for one puzzle. A *list* is an array whose first entry counts the other ones."""

    options: IntArray  # [requirement]: a bitmask, which is 0 once the requirement is met.
    board: IntArray  # [cell]: its value, counted from 1, or 0 for a blank.
    solution: IntArray  # [cell]: likewise.
    marks: IntArray  # [cell]: a bitmask of the only candidates that it may start with.
    tally: IntArray
    ratings: IntArray  # [technique]: the highest rating of its steps so far.

    # The latest step, as lists.
    removals: IntArray  # The candidates that it removes.
    premises: IntArray  # The requirements that it reasons about.
    allowed: IntArray  # For each premise, the options that it may have for the reasoning to hold.
    named: IntArray  # The candidates that its explanation names, such as the links of a chain.

    # Scratch space. Each technique says what it keeps here.
    rivals: IntArray
    items: IntArray
    positions: IntArray
    path: IntArray
    untried: IntArray
    via: IntArray
    remaining: IntArray
    cause: IntArray
    reason: IntArray
    depth: IntArray
    visited: IntArray


def new_grid(layout: Layout) -> Grid:
    length = max(16 * layout.cell_count, len(layout.members)) + 1
    return Grid(*np.empty((len(Grid._fields), length), np.int32))


@helper
def append(items: IntArray, item: int) -> None:
    items[0] += 1
    items[items[0]] = item


@helper
def has(options: IntArray, candidate: int) -> int:
    """Return 1 if the candidate is among these options, and otherwise 0."""
    is_there: int = (options[candidate >> 4] >> (candidate & 15)) & 1
    return is_there


@helper
def remove(layout: Layout, options: IntArray, candidate: int) -> None:
    for index in range(1, layout.homes[candidate, 0] + 1):
        home = layout.homes[candidate, index]
        options[home >> 4] &= ~(1 << (home & 15))


@helper
def list_rivals(
    layout: Layout, options: IntArray, candidate: int, own_cell_too: bool, rivals: IntArray
) -> None:
    """Make `rivals` the list of the candidate's rivals that are among these options."""
    cell, value, count = candidate >> 4, candidate & 15, 0
    others = options[cell] & ~(1 << value) if own_cell_too else 0
    while others:
        count += 1
        rivals[count] = 16 * cell + lowest_bit_index(others)
        others &= others - 1
    for index in range(1, layout.peers[cell, 0] + 1):
        peer = layout.peers[cell, index]
        rivals[count + 1] = 16 * peer + value  # Writing first and then counting needs no branch.
        count += (options[peer] >> value) & 1
    rivals[0] = count


@helper
def begin_step(grid: Grid) -> None:
    grid.removals[0] = grid.premises[0] = grid.allowed[0] = grid.named[0] = 0


@helper
def add_premise(grid: Grid, requirement: int, allowed: int) -> None:
    append(grid.premises, requirement)
    append(grid.allowed, allowed)


@helper
def add_cells_as_premises(layout: Layout, grid: Grid, house: int, positions: int) -> None:
    while positions:
        cell = layout.houses[house, lowest_bit_index(positions)]
        add_premise(grid, cell, grid.options[cell])
        positions &= positions - 1


@helper
def add_removals(layout: Layout, grid: Grid, requirement: int, positions: int) -> None:
    """Add those of a requirement's options that are at `positions` to the step's removals."""
    positions &= grid.options[requirement]
    while positions:
        append(grid.removals, layout.members[requirement, lowest_bit_index(positions)])
        positions &= positions - 1


@helper
def add_removals_seeing(
    layout: Layout, grid: Grid, house: int, value: int, positions: int, other_cell: int
) -> None:
    """Add a removal of `value` for each cell that sees all its places among `positions` of a house.

    Unless `other_cell` is negative, the cell must see that one too.
    """
    positions &= grid.options[requirement_of(layout, house, value)]
    first = layout.houses[house, lowest_bit_index(positions)]
    for index in range(1, layout.peers[first, 0] + 1):
        peer = layout.peers[first, index]
        sees_all = not positions & ~layout.seen_in[peer, house]
        is_target = sees_all and (grid.options[peer] >> value) & 1
        if is_target and (other_cell < 0 or layout.sees[peer, other_cell]):
            append(grid.removals, 16 * peer + value)
