"""Singles and locked candidates: the techniques that look at one requirement."""

from sudokuq.core.kernels import bit_count, helper, lowest_bit_index
from sudokuq.core.techniques.grid import PLACED, Grid, add_premise, add_removals_seeing
from sudokuq.core.techniques.layout import Layout, requirement_of


@helper
def find_single(layout: Layout, grid: Grid, first: int, end: int) -> bool:
    """Find a requirement with one option, among those numbered from `first` up to `end`."""
    for requirement in range(first, end):
        options = grid.options[requirement]
        if bit_count(options) == 1:
            grid.tally[PLACED] = layout.members[requirement, lowest_bit_index(options)]
            add_premise(grid, requirement, options)
            return True
    return False


@helper
def find_locked_candidates(layout: Layout, grid: Grid, first_house: int, end: int) -> bool:
    """Find a cell that sees all the places that a house has for one of the cell's candidates."""
    for house in range(first_house, end):
        for value in range(layout.size):
            requirement = requirement_of(layout, house, value)
            places = grid.options[requirement]
            if places and not places & ~layout.seen_with[house, lowest_bit_index(places)]:
                add_removals_seeing(layout, grid, house, value, places, -1)
            if grid.removals[0]:
                allowed = (1 << layout.size) - 1
                for index in range(1, grid.removals[0] + 1):
                    allowed &= layout.seen_in[grid.removals[index] >> 4, house]
                add_premise(grid, requirement, allowed)
                return True
    return False
