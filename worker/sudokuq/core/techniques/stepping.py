"""The kernel that takes steps, each with the first method in the catalog that makes progress."""

import numpy as np

from sudokuq.core.kernels import Kernel, check_in, helper, lowest_bit_index
from sudokuq.core.techniques import catalog
from sudokuq.core.techniques.catalog import BASIC_TECHNIQUES, METHODS, TECHNIQUES
from sudokuq.core.techniques.chains import find_chain
from sudokuq.core.techniques.grid import (
    BLANKS,
    MAX_WORK,
    METHOD,
    PLACED,
    RATING,
    TECHNIQUE,
    WORK,
    Grid,
    begin_step,
    remove,
)
from sudokuq.core.techniques.layout import Layout, requirement_of
from sudokuq.core.techniques.singles import find_locked_candidates, find_single
from sudokuq.core.techniques.subsets import find_subset
from sudokuq.core.techniques.uniqueness import find_deadly_loop, find_grave
from sudokuq.core.techniques.wings import find_wing

PAUSED, SOLVED, STUCK, OUT_OF_WORK = range(4)  # What `take_steps` returns.
NOT_SET_UP = -1  # As the tally of blanks, it has `take_steps` start from the board and the marks.
WORK_PER_CALL = 200_000  # A few milliseconds.

_TECHNIQUE = np.array([TECHNIQUES.index(method.technique) for method in METHODS])
_SEARCH, _SIZE, _RATING = np.array([method[1:] for method in METHODS]).T.copy()
_BASIC_COUNT, _TECHNIQUE_COUNT = len(BASIC_TECHNIQUES), len(TECHNIQUES)
_XY_WING = TECHNIQUES.index("xy_wing")
_CELL_FORCING_CHAIN = TECHNIQUES.index("cell_forcing_chain")
_REGION_FORCING_CHAIN = TECHNIQUES.index("region_forcing_chain")


@Kernel
def take_steps(layout: Layout, grid: Grid, most_steps: int, is_basic_only: bool) -> int:
    """Take as many steps as fit into a short time. The grid then describes the last of them."""
    if grid.tally[BLANKS] == NOT_SET_UP:
        set_up(layout, grid)
    pause_at = grid.tally[WORK] + WORK_PER_CALL
    while grid.tally[BLANKS]:
        if not most_steps or grid.tally[WORK] > pause_at:
            return PAUSED
        check_in()
        is_found = find_step(layout, grid, is_basic_only)
        if grid.tally[WORK] > grid.tally[MAX_WORK] and not is_basic_only:
            return OUT_OF_WORK
        if not is_found:
            return STUCK
        apply_step(layout, grid)
        most_steps -= 1
    return SOLVED


@helper
def set_up(layout: Layout, grid: Grid) -> None:
    """Give each blank cell the candidates that its marks and its filled peers allow."""
    everything = (1 << layout.size) - 1
    for requirement in range(requirement_of(layout, layout.house_count, 0)):
        grid.options[requirement] = everything
    for technique in range(_TECHNIQUE_COUNT):
        grid.ratings[technique] = 0
    grid.tally[BLANKS] = layout.cell_count
    for cell in range(layout.cell_count):
        if grid.board[cell]:
            _place(layout, grid, cell, grid.board[cell] - 1)
        _remove_values(layout, grid, cell, grid.options[cell] & ~grid.marks[cell])


@helper
def _place(layout: Layout, grid: Grid, cell: int, value: int) -> None:
    """Fill a cell, and remove all its candidates and the value's candidates among its peers."""
    grid.board[cell] = value + 1
    grid.tally[BLANKS] -= 1
    _remove_values(layout, grid, cell, grid.options[cell])
    for index in range(1, layout.peers[cell, 0] + 1):
        grid.options[layout.peers[cell, index]] &= ~(1 << value)
    for house in range(layout.house_count):
        grid.options[requirement_of(layout, house, value)] &= ~layout.seen_in[cell, house]


@helper
def _remove_values(layout: Layout, grid: Grid, cell: int, values: int) -> None:
    while values:
        remove(layout, grid.options, 16 * cell + lowest_bit_index(values))
        values &= values - 1


@helper
def find_step(layout: Layout, grid: Grid, is_basic_only: bool) -> bool:
    grid.tally[PLACED] = -1
    for method in range(len(_TECHNIQUE)):
        if is_basic_only and _TECHNIQUE[method] >= _BASIC_COUNT:
            continue
        begin_step(grid)
        grid.tally[METHOD], grid.tally[RATING] = method, _RATING[method]
        if _search(layout, grid, int(_TECHNIQUE[method]), int(_SEARCH[method]), int(_SIZE[method])):
            ends_in_house = grid.premises[grid.premises[0]] >= layout.cell_count
            is_of_region = _TECHNIQUE[method] == _CELL_FORCING_CHAIN and ends_in_house
            grid.tally[TECHNIQUE] = _REGION_FORCING_CHAIN if is_of_region else _TECHNIQUE[method]
            return True
    return False


@helper
def _search(layout: Layout, grid: Grid, technique: int, search: int, size: int) -> bool:
    if search <= catalog.LOCKED:
        first, end = (0, layout.size) if size else (layout.size, layout.house_count)  # Houses.
        if search == catalog.LOCKED:
            return find_locked_candidates(layout, grid, first, end)
        if search == catalog.NAKED_SINGLE:
            return find_single(layout, grid, 0, layout.cell_count)
        first, end = requirement_of(layout, first, 0), requirement_of(layout, end, 0)
        return find_single(layout, grid, first, end)
    if search <= catalog.FISH:
        return find_subset(layout, grid, search, size)
    if search == catalog.WING:
        return find_wing(layout, grid, size, 2 if technique == _XY_WING else size)
    if search == catalog.DEADLY_LOOP:
        return find_deadly_loop(layout, grid, size)
    if search == catalog.GRAVE:
        return find_grave(layout, grid)
    return find_chain(layout, grid, search, size)


@helper
def apply_step(layout: Layout, grid: Grid) -> None:
    technique = grid.tally[TECHNIQUE]
    grid.ratings[technique] = max(grid.ratings[technique], grid.tally[RATING])
    if grid.tally[PLACED] >= 0:
        _place(layout, grid, grid.tally[PLACED] >> 4, grid.tally[PLACED] & 15)
    for index in range(1, grid.removals[0] + 1):
        remove(layout, grid.options, grid.removals[index])
