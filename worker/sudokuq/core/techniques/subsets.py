"""Naked and hidden subsets (pairs, triples, quads), and fish (X-wing, swordfish, jellyfish).

All three look at a *view*: requirements, called its items, that compete for the same positions. If
k items have only k positions between them, no other item can use those positions.

    technique       a view for each         items       positions
    naked subset    house                   its cells   values
    hidden subset   house                   values      its cells
    fish            value and direction     lines       the lines that cross them
"""

from sudokuq.core.kernels import bit_count, helper, lowest_bit_index
from sudokuq.core.techniques.catalog import FISH, HIDDEN_SUBSET, NAKED_SUBSET
from sudokuq.core.techniques.grid import WORK, Grid, add_premise, add_removals
from sudokuq.core.techniques.layout import Layout, requirement_of


@helper
def find_subset(layout: Layout, grid: Grid, search: int, size: int) -> bool:
    for view in range(2 * layout.size if search == FISH else layout.house_count):
        count = list_items(layout, grid, search, view, size)
        chosen = (1 << size) - 1
        while chosen < 1 << count:
            taken, items = combine(grid, chosen)
            if bit_count(taken) == size and _take(layout, grid, search, view, items, taken):
                return True
            chosen = next_choice(chosen)
    return False


@helper
def list_items(layout: Layout, grid: Grid, search: int, view: int, most_options: int) -> int:
    """Find a view's items that have 1 to `most_options` options, and return how many there are.

    Their options go into `grid.items`, and their indexes in the view into `grid.positions`.
    """
    count = 0
    for index in range(layout.size):
        options = grid.options[_item(layout, search, view, index)]
        grid.items[count], grid.positions[count] = options, index
        count += 0 < bit_count(options) <= most_options
    return count


@helper
def combine(grid: Grid, chosen: int) -> tuple[int, int]:
    """Return bitmasks of the `chosen` listed items' options, and of their indexes in the view."""
    grid.tally[WORK] += 1
    options = items = 0
    while chosen:
        options |= grid.items[lowest_bit_index(chosen)]
        items |= 1 << grid.positions[lowest_bit_index(chosen)]
        chosen &= chosen - 1
    return options, items


@helper
def next_choice(chosen: int) -> int:
    """Return the next larger number with as many bits set (Gosper's hack)."""
    carried = chosen + (chosen & -chosen)
    return carried | ((chosen ^ carried) >> 2 >> lowest_bit_index(chosen))


@helper
def _item(layout: Layout, search: int, view: int, index: int) -> int:
    if search == NAKED_SUBSET:
        cell: int = layout.houses[view, index]
        return cell
    if search == HIDDEN_SUBSET:
        return requirement_of(layout, view, index)
    first_line = layout.size * (1 + (view & 1))  # That of the rows, or of the columns.
    return requirement_of(layout, first_line + index, view >> 1)


@helper
def _take(layout: Layout, grid: Grid, search: int, view: int, items: int, taken: int) -> bool:
    """Remove the `taken` positions from the view's other items. Return whether they had any."""
    for index in range(layout.size):
        if not (items >> index) & 1:
            add_removals(layout, grid, _item(layout, search, view, index), taken)
    while items and grid.removals[0]:
        add_premise(grid, _item(layout, search, view, lowest_bit_index(items)), taken)
        items &= items - 1
    return bool(grid.removals[0])
