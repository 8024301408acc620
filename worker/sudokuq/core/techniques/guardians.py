"""What follows from the fact that one of a deadly pattern's guardians is true (uniqueness.py).

The guardians are in `grid.named`. Players know these conclusions as types 1 to 4.
"""

from sudokuq.core.kernels import bit_count, helper, lowest_bit_index
from sudokuq.core.techniques.catalog import NAKED_SUBSET
from sudokuq.core.techniques.grid import (
    DEADLY_CELLS,
    Grid,
    add_cells_as_premises,
    add_premise,
    add_removals,
    append,
    list_rivals,
)
from sudokuq.core.techniques.layout import Layout, requirement_of
from sudokuq.core.techniques.subsets import combine, list_items, next_choice

_MAX_SUBSET_CELLS = 3


@helper
def conclude(layout: Layout, grid: Grid) -> int:
    """Add removals to the step. Return how many more cells that took, or -1 if there are none."""
    grid.tally[DEADLY_CELLS] = grid.premises[0]
    if not grid.named[0]:
        return -1
    if _remove_common_rivals(layout, grid):
        return 0
    for size in range(_MAX_SUBSET_CELLS + 1):
        for house in range(layout.house_count):
            positions = _guarded_positions(layout, grid, house)
            if positions and not size and _remove_by_confined_value(layout, grid, house, positions):
                return 0
            if positions and size and _remove_by_subset(layout, grid, house, positions, size):
                return size
    return -1


@helper
def _remove_common_rivals(layout: Layout, grid: Grid) -> bool:
    """Types 1 and 2: remove each candidate that is a rival of every guardian."""
    list_rivals(layout, grid.options, grid.named[1], True, grid.rivals)
    for index in range(1, grid.rivals[0] + 1):
        rival, count = grid.rivals[index], 0
        for guardian_index in range(1, grid.named[0] + 1):
            guardian = grid.named[guardian_index]
            if guardian & 15 == rival & 15:
                count += layout.sees[guardian >> 4, rival >> 4]
            else:
                count += guardian >> 4 == rival >> 4
        if count == grid.named[0]:
            append(grid.removals, rival)
    return bool(grid.removals[0])


@helper
def _guarded_positions(layout: Layout, grid: Grid, house: int) -> int:
    """Return the positions of the guardians' cells in a house, or 0 unless it has them all."""
    positions = 0
    for index in range(1, grid.named[0] + 1):
        bit = layout.bit_in[grid.named[index] >> 4, house]
        if not bit:
            return 0
        positions |= bit
    return positions


@helper
def _guardian_values(grid: Grid, cell: int) -> int:
    """Return the values of the guardians in a cell, or of all guardians if `cell` is negative."""
    values = 0
    for index in range(1, grid.named[0] + 1):
        if cell < 0 or grid.named[index] >> 4 == cell:
            values |= 1 << (grid.named[index] & 15)
    return values


@helper
def _remove_by_confined_value(layout: Layout, grid: Grid, house: int, positions: int) -> bool:
    """Type 4: of two cells, one holds a guardian, and the other a value with no third place."""
    for value in range(layout.size if bit_count(positions) == 2 else 0):
        requirement = requirement_of(layout, house, value)
        if grid.options[requirement] == positions and not (_guardian_values(grid, -1) >> value) & 1:
            for bits in (positions, positions & (positions - 1)):
                cell = layout.houses[house, lowest_bit_index(bits)]
                add_removals(layout, grid, cell, ~(_guardian_values(grid, cell) | 1 << value))
            add_premise(grid, requirement, positions)
            return True
    return False


@helper
def _remove_by_subset(layout: Layout, grid: Grid, house: int, guarded: int, size: int) -> bool:
    """Type 3: the guardians act as one cell, which forms a naked subset with `size` others."""
    count, chosen = list_items(layout, grid, NAKED_SUBSET, house, size + 1), (1 << size) - 1
    guardian_values = _guardian_values(grid, -1)
    while chosen < 1 << count:
        values, positions = combine(grid, chosen)
        values |= guardian_values
        if bit_count(values) == size + 1 and not positions & guarded:
            for position in range(layout.size):
                if not ((positions | guarded) >> position) & 1:
                    add_removals(layout, grid, layout.houses[house, position], values)
            if grid.removals[0]:
                add_cells_as_premises(layout, grid, house, positions)
                return True
        chosen = next_choice(chosen)
    return False
