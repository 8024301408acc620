"""Wings: the XY-wing, the XYZ-wing, and the larger ones from the WXYZ-wing on.

A wing is n cells with n values between them: all but one of the cells are in a house, where they
are an *almost locked set* (ALS), and the last one, the *tip*, has two candidates. If each value but
z can occur only once in the wing, then z must occur in it. So z is removed from every cell that
sees all the wing's cells that have it.
"""

from sudokuq.core.kernels import bit_count, helper, lowest_bit_index
from sudokuq.core.techniques.catalog import NAKED_SUBSET
from sudokuq.core.techniques.grid import (
    Grid,
    add_cells_as_premises,
    add_premise,
    add_removals_seeing,
    append,
)
from sudokuq.core.techniques.layout import Layout, requirement_of
from sudokuq.core.techniques.subsets import combine, list_items, next_choice


@helper
def find_wing(layout: Layout, grid: Grid, size: int, most_options: int) -> bool:
    """Find a wing of `size` cells, none of which has more than `most_options` candidates."""
    tips = grid.path
    tips[0] = 0
    for cell in range(layout.cell_count):
        if bit_count(grid.options[cell]) == 2:
            append(tips, cell)
    for house in range(layout.house_count):
        count = list_items(layout, grid, NAKED_SUBSET, house, most_options)
        chosen = (1 << (size - 1)) - 1
        while chosen < 1 << count:
            values, positions = combine(grid, chosen)
            for index in range(1, tips[0] + 1 if bit_count(values) == size else 1):
                tip = tips[index]
                fits = not grid.options[tip] & ~values and not layout.bit_in[tip, house]
                if fits and _try_wing(layout, grid, house, positions, values, tip):
                    return True
            chosen = next_choice(chosen)
    return False


@helper
def _try_wing(
    layout: Layout, grid: Grid, house: int, positions: int, values: int, tip: int
) -> bool:
    repeatable, untested = 0, grid.options[tip]  # Only the tip's values can occur twice.
    while untested:
        value = lowest_bit_index(untested)
        places = grid.options[requirement_of(layout, house, value)] & positions
        repeatable |= (places & ~layout.seen_in[tip, house] != 0) << value
        untested &= untested - 1

    needed = 0 if bit_count(repeatable) == 2 else repeatable or values
    while needed and not grid.removals[0]:
        value = lowest_bit_index(needed)
        other_cell = tip if (grid.options[tip] >> value) & 1 else -1
        add_removals_seeing(layout, grid, house, value, positions, other_cell)
        needed &= needed - 1
    if grid.removals[0]:
        add_cells_as_premises(layout, grid, house, positions)
        add_premise(grid, tip, grid.options[tip])
    return bool(grid.removals[0])
