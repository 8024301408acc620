"""Finds deadly patterns: unique rectangles and loops, and the bivalue universal grave.

A *deadly pattern* is cells with two values each, in which every house has each of those values
twice or not at all. The values could be swapped, so a puzzle with one solution cannot end up in
such a pattern. The cells' other candidates are its *guardians*, and one of those must be true.
`guardians.py` draws the conclusions.

A swap could break a group that is no house, so the cells of such groups are never used.
"""

from sudokuq.core.kernels import bit_count, helper, lowest_bit_index
from sudokuq.core.techniques.grid import (
    MAX_WORK,
    RATING,
    WORK,
    Grid,
    add_premise,
    append,
    begin_step,
    remove,
)
from sudokuq.core.techniques.guardians import conclude
from sudokuq.core.techniques.layout import Layout, house_of, requirement_of


@helper
def find_deadly_loop(layout: Layout, grid: Grid, most_cells: int) -> bool:
    """Find cells that share two candidates, with two of those cells in each of their houses."""
    for house in range(layout.house_count):
        grid.remaining[house] = 0  # The positions of the house that are on the path.
    for start in range(layout.cell_count):
        is_start = bit_count(grid.options[start]) == 2 and not layout.has_other_peers[start]
        if is_start and _close_loop(layout, grid, start, most_cells):
            return True
    return False


@helper
def _close_loop(layout: Layout, grid: Grid, start: int, most_cells: int) -> bool:
    """Search depth first. Each further cell joins a house that has only one cell of the path.

    For each length of the path, `grid.via` has that house and `grid.untried` its other places.
    """
    pair, path = grid.options[start], grid.path
    first, second = lowest_bit_index(pair), lowest_bit_index(pair & (pair - 1))
    path[0], cell = 0, start
    while cell >= 0 or path[0]:
        if cell >= 0:
            append(path, cell)
            _toggle(layout, grid, cell)
            house, places = _half_filled_house(layout, grid), 0
            if house < 0 and _try_loop(layout, grid, pair):
                return True
            if house >= 0 and path[0] < most_cells and grid.tally[WORK] <= grid.tally[MAX_WORK]:
                places = grid.options[requirement_of(layout, house, first)] & ~grid.remaining[house]
                places &= grid.options[requirement_of(layout, house, second)]
            grid.via[path[0]], grid.untried[path[0]], cell = house, places, -1
        elif grid.untried[path[0]]:
            places = grid.untried[path[0]]
            grid.untried[path[0]] &= places - 1
            cell = layout.houses[grid.via[path[0]], lowest_bit_index(places)]
            cell = cell if _may_join(layout, grid, cell, pair) else -1
        else:
            _toggle(layout, grid, path[path[0]])
            path[0] -= 1
    return False


@helper
def _house_at(layout: Layout, cell: int, index: int) -> int:
    """Return a house of the cell. The indexes run from 2 to `layout.homes[16 * cell, 0]`."""
    return house_of(layout, layout.homes[16 * cell, index] >> 4)


@helper
def _toggle(layout: Layout, grid: Grid, cell: int) -> None:
    for index in range(2, layout.homes[16 * cell, 0] + 1):
        house = _house_at(layout, cell, index)
        grid.remaining[house] ^= layout.bit_in[cell, house]


@helper
def _half_filled_house(layout: Layout, grid: Grid) -> int:
    for house in range(layout.house_count):
        if bit_count(grid.remaining[house]) == 1:
            return house
    return -1


@helper
def _may_join(layout: Layout, grid: Grid, cell: int, pair: int) -> bool:
    """Return whether the cell overfills no house, and leaves guardians that can be of use."""
    grid.tally[WORK] += 4
    guardian_values = grid.options[cell] & ~pair
    guarded_cells = int(guardian_values != 0)
    for index in range(1, grid.path[0] + 1):
        guardian_values |= grid.options[grid.path[index]] & ~pair
        guarded_cells += grid.options[grid.path[index]] != pair
    if layout.has_other_peers[cell] or (guarded_cells > 2 and bit_count(guardian_values) > 1):
        return False
    most = 0
    for index in range(2, layout.homes[16 * cell, 0] + 1):
        most = max(most, bit_count(grid.remaining[_house_at(layout, cell, index)]))
    return most < 2


@helper
def _try_loop(layout: Layout, grid: Grid, pair: int) -> bool:
    begin_step(grid)
    for index in range(1, grid.path[0] + 1):
        cell = grid.path[index]
        add_premise(grid, cell, grid.options[cell])
        guardians = grid.options[cell] & ~pair
        while guardians:
            append(grid.named, 16 * cell + lowest_bit_index(guardians))
            guardians &= guardians - 1
    subset_size = conclude(layout, grid)
    if subset_size >= 0:
        grid.tally[RATING] += (5 if grid.path[0] >= 10 else grid.path[0] // 2 - 2) + subset_size
    return subset_size >= 0


@helper
def find_grave(layout: Layout, grid: Grid) -> bool:
    """Find guardians without which all the blank cells together would be a deadly pattern."""
    requirement_count = requirement_of(layout, layout.house_count, 0)
    for requirement in range(requirement_count):
        grid.remaining[requirement] = grid.options[requirement]
    for cell in range(layout.cell_count):
        values = grid.options[cell]
        if values and layout.has_other_peers[cell]:
            return False
        if values:
            add_premise(grid, cell, values)
        while values and bit_count(grid.options[cell]) > 2:
            candidate, fewest = 16 * cell + lowest_bit_index(values), layout.size
            for index in range(1, layout.homes[candidate, 0] + 1):
                fewest = min(fewest, bit_count(grid.options[layout.homes[candidate, index] >> 4]))
            if fewest > 2:
                append(grid.named, candidate)
                remove(layout, grid.remaining, candidate)
            values &= values - 1
    for requirement in range(requirement_count):
        if grid.options[requirement] and bit_count(grid.remaining[requirement]) != 2:
            return False
    subset_size = conclude(layout, grid)
    if grid.named[0] > 1:
        grid.tally[RATING] += 1 + subset_size
    return subset_size >= 0
