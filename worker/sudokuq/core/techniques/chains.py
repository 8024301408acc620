"""Chains, from the turbot fish to dynamic forcing chains: find the shortest of a kind, and rate it.

Each chain refutes one candidate (implications.py). The solution is used only to save time: a true
candidate cannot be refuted, so it is never tried.
"""

from sudokuq.core.kernels import bit_count, check_in, helper, lowest_bit_index
from sudokuq.core.techniques.catalog import ANY, X_CHAIN, Y_CHAIN
from sudokuq.core.techniques.grid import (
    MAX_WORK,
    RATING,
    WORK,
    Grid,
    add_premise,
    append,
    begin_step,
)
from sudokuq.core.techniques.implications import clear_marks, mark_ancestors, refute
from sudokuq.core.techniques.layout import Layout, house_of


@helper
def find_chain(layout: Layout, grid: Grid, search: int, max_length: int) -> bool:
    """Record the shortest chain, if there is one and the budget lasts until the search is over.

    `grid.named` gets the candidates that it turns on, in order. The premises are the requirements
    that turned on all but the first, and then the one that is left empty.
    """
    grid.path[0] = grid.via[0] = 0
    for candidate in range(16 * layout.cell_count):
        grid.depth[candidate], grid.visited[candidate] = -1, 0
    best = max_length + 1
    for cell in range(layout.cell_count):
        check_in()
        values = grid.options[cell] & ~(1 << (grid.solution[cell] - 1))
        while values:
            emptied, length = refute(
                layout, grid, search, 16 * cell + lowest_bit_index(values), best - 1
            )
            if emptied >= 0 and (search != Y_CHAIN or _is_loop(layout, grid, emptied)):
                _record(layout, grid, emptied)
                best = length
            values &= values - 1
        if grid.tally[WORK] > grid.tally[MAX_WORK]:
            return False
    if best > max_length:
        return False
    if search == X_CHAIN and max_length != ANY:
        grid.tally[RATING] += _rating_for_shape(layout, grid)
    else:
        grid.tally[RATING] += _rating_for_length(best - 2 * (search == Y_CHAIN))
    return True


@helper
def _is_loop(layout: Layout, grid: Grid, emptied: int) -> bool:
    """Return whether the two cells at the ends of a Y-chain see each other."""
    options = grid.options[emptied]
    first = _end_of_branch(layout, grid, emptied, options)
    return bool(layout.sees[first, _end_of_branch(layout, grid, emptied, options & (options - 1))])


@helper
def _end_of_branch(layout: Layout, grid: Grid, cell: int, options: int) -> int:
    """Follow a Y-chain back from the cell's first option, and return the last cell before its
    start.
    """
    cause = grid.cause[16 * cell + lowest_bit_index(options)]
    while grid.depth[cause]:
        cell = cause >> 4
        cause = grid.cause[16 * cell + lowest_bit_index(grid.options[cell] ^ 1 << (cause & 15))]
    return cell


@helper
def _record(layout: Layout, grid: Grid, emptied: int) -> None:
    begin_step(grid)
    options = grid.options[emptied]
    while options:
        mark_ancestors(layout, grid, grid.cause[layout.members[emptied, lowest_bit_index(options)]])
        options &= options - 1
    for index in range(1, grid.path[0] + 1):
        candidate = grid.path[index]
        if grid.visited[candidate]:
            append(grid.named, candidate)
            if index > 1:
                add_premise(grid, grid.reason[candidate], grid.options[grid.reason[candidate]])
    clear_marks(grid)
    add_premise(grid, emptied, grid.options[emptied])
    append(grid.removals, grid.path[1])


@helper
def _rating_for_shape(layout: Layout, grid: Grid) -> int:
    """Rate a short X-chain: 0 in parallel lines, 1 if they cross, 2 with a box, 3 with groups."""
    directions = rating = 0
    for index in range(1, grid.premises[0] + 1):
        kind = house_of(layout, grid.premises[index]) // layout.size  # 1 is a row, and 2 a column.
        directions |= kind
        if bit_count(grid.allowed[index]) > 2:
            rating = 3
        elif kind not in (1, 2):
            rating = max(rating, 2)
    return max(rating, int(directions == 3))


@helper
def _rating_for_length(length: int) -> int:
    """Return how many of the limits 4, 6, 8, 12, 16, 24, 32 and so on `length - 2` exceeds."""
    rating = 0
    while length - 2 > (4 + 2 * (rating & 1)) << (rating >> 1):
        rating += 1
    return rating
