"""Solves a classic 9×9 puzzle with the techniques that people use, for grading and for hints.

A *house* is a row, column or box. The `grid` array holds a bitmask of candidates for each cell,
with value 1 in bit 0. A filled cell has no candidates.

Naked and hidden subsets (pairs, triples, quads) and fish (X-wing, swordfish, jellyfish) share one
implementation. A *view* arranges 81 candidates as 9 items with 9 possible places each. If k items
have only k places between them, no other item can use those places. For example, when the items are
the cells of a row and the places are digits, k = 2 is a naked pair.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from sudokuq.core.board import Cells
from sudokuq.core.kernels import IntArray, Kernel, bit_count, helper, read_only

# The techniques, easiest first, in the order of `models.answers.TECHNIQUES`.
SINGLE, LOCKED, PAIR, X_WING, TRIPLE, SWORDFISH, XY_WING, XYZ_WING, QUAD, JELLYFISH = range(10)
BEYOND = 10  # None of the techniques makes progress.

# The modes of `apply_techniques`.
SOLVE_FULLY = 0
STOP_AT_SINGLE = 1  # Stop as soon as a single could be placed, without placing it.
ELIMINATE_ONLY = 2  # Remove candidates for as long as possible, and place nothing.

_ALL_CANDIDATES = 2**9 - 1

_ROWS = np.arange(81).reshape(9, 9)
_BOXES = _ROWS.reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)
# The nine cells of each of the 27 houses: boxes, then rows, then columns.
_HOUSE_CELLS = np.concatenate([_BOXES, _ROWS, _ROWS.T])
HOUSES, HOUSE_NAMES = _HOUSE_CELLS.ravel(), ("box", "row", "column")

_IS_IN = (_HOUSE_CELLS[:, :, None] == np.arange(81)).any(axis=1)  # Indexed by [house, cell].
# Two cells *see* each other, and are *peers*, if they share a house.
_PEER_MATRIX = (_IS_IN.T @ _IS_IN) ^ np.eye(81, dtype=np.bool_)
_SEES = _PEER_MATRIX.ravel()  # Indexed by 81 * cell + other cell.
_PEERS = _PEER_MATRIX.nonzero()[1].copy()  # The 20 peers of a cell start at 20 * cell.

# 15 cells for each crossing of a box with a line (a row or column): the 3 that they share, the
# box's other 6, and the line's other 6.
_CROSSINGS = np.concatenate(
    [
        np.stack([box & line, box & ~line, line & ~box]).nonzero()[1]
        for box, line in product(_IS_IN[:9], _IS_IN[9:])
        if (box & line).any()
    ]
)

# The 72 views, end to end. Entry 81 * view + 9 * item + place names one candidate of one cell, as
# 16 * cell + digit, with digits counted from 0.
#
#     views       one for each    items       places      finds
#     0 to 26     house           cells       digits      naked subsets
#     27 to 53    house           digits      cells       hidden subsets
#     54 to 62    digit           rows        columns     fish
#     63 to 71    digit           columns     rows        fish
_NAKED = 16 * _HOUSE_CELLS[:, :, None] + np.arange(9)
_BY_ROWS = 16 * _ROWS + np.arange(9)[:, None, None]
_VIEWS = np.concatenate([_NAKED, _NAKED.swapaxes(1, 2), _BY_ROWS, _BY_ROWS.swapaxes(1, 2)]).ravel()
_FIRST_FISH_VIEW, _VIEW_COUNT = 54, 72
# The number of items in a subset or fish, by technique. It is 0 for the other techniques.
_SUBSET_SIZES = np.array([0, 0, 2, 2, 3, 3, 0, 0, 4, 4])


class Progress(NamedTuple):
    """The result of `apply_techniques`.

    `technique` is the hardest one used, and `candidates` is the final grid. The last use of that
    technique was on the digits in the bitmask `values`, at the cells in `pattern`.
    """

    technique: int
    candidates: list[int]
    values: int
    pattern: list[int]


def apply_techniques(board: Cells, mode: int, max_technique: int = JELLYFISH) -> Progress:
    """Work on `board`, always using the easiest technique that makes progress.

    The result's technique is BEYOND if blanks remain and nothing up to `max_technique` helps.
    """
    grid = np.empty(81, np.int64)
    records = np.zeros((BEYOND + 1, 4), np.int64)
    items = np.empty(9, np.int64)
    seconds = 0.001 + 0.003 * max_technique  # The estimated time if the kernel is interpreted.
    technique = _apply_techniques(
        read_only(board), mode, max_technique, grid, records.ravel(), items, seconds=seconds
    )
    values, *bands = records[technique].tolist()
    cell_mask = sum(band << (27 * number) for number, band in enumerate(bands))
    cells = [cell for cell in range(cell_mask.bit_length()) if (cell_mask >> cell) & 1]
    return Progress(technique, grid.tolist(), values, cells)


@Kernel
def _apply_techniques(
    board: IntArray,
    mode: int,
    max_technique: int,
    grid: IntArray,
    records: IntArray,
    items: IntArray,
) -> int:
    """Fill `grid` from `board`, apply techniques, and return the hardest one used, or BEYOND.

    `records` has four integers for each technique, which describe its last use: a bitmask of the
    digits, then a 27-bit mask of the cells for each band of three rows. `items` is scratch space.
    """
    blanks, hardest_used = 81, SINGLE
    for cell in range(81):
        grid[cell] = _ALL_CANDIDATES
    for cell in range(81):
        if board[cell]:
            blanks -= _place(grid, cell, 1 << (board[cell] - 1))
    while blanks:
        placed = 0 if mode == ELIMINATE_ONLY else _find_singles(grid, mode == SOLVE_FULLY)
        if placed and mode == STOP_AT_SINGLE:
            break
        if not placed:
            technique = LOCKED
            while technique <= max_technique and not _apply_once(
                technique, grid, records[4 * technique : 4 * technique + 4], items
            ):
                technique += 1
            if technique > max_technique:
                return BEYOND
            hardest_used = max(hardest_used, technique)
        blanks -= placed
    return hardest_used


@helper
def _apply_once(technique: int, grid: IntArray, record: IntArray, items: IntArray) -> bool:
    """Apply the first instance of a technique that removes a candidate. Return whether any did."""
    if technique == LOCKED:
        return _apply_locked_candidates(grid, record)
    if technique in (XY_WING, XYZ_WING):
        return _apply_wing(grid, record, 2 + technique - XY_WING)  # The size is 2 or 3.
    is_fish = technique in (X_WING, SWORDFISH, JELLYFISH)
    view = _FIRST_FISH_VIEW if is_fish else 0
    stop = _VIEW_COUNT if is_fish else _FIRST_FISH_VIEW
    while view < stop and not _apply_subset(
        grid, record, items, 81 * view, _SUBSET_SIZES[technique]
    ):
        view += 1
    return view < stop


@helper
def _place(grid: IntArray, cell: int, bit: int) -> int:
    """Fill a cell and remove its value from its peers. Return 1, the number of cells filled."""
    grid[cell] = 0
    for peer in range(20 * cell, 20 * cell + 20):
        grid[_PEERS[peer]] &= ~bit
    return 1


@helper
def _find_singles(grid: IntArray, may_place: bool) -> int:
    """Find naked and hidden singles in one pass over the houses, and return how many were found.

    Unless `may_place` is set, the grid is unchanged, and a single may be counted more than once.
    """
    found = 0
    for start in range(0, 27 * 9, 9):
        once = twice = 0
        for index in range(start, start + 9):
            twice |= once & grid[HOUSES[index]]
            once |= grid[HOUSES[index]]
        for index in range(start, start + 9):
            bits = grid[HOUSES[index]]
            # With several candidates, look for one that no other cell of the house has.
            bit = bits & ~twice if bits & (bits - 1) else bits
            if bit:
                found += _place(grid, HOUSES[index], bit) if may_place else 1
    return found


@helper
def _start_record(record: IntArray, values: int) -> None:
    """Reset a technique's record to these digits, with no cells yet."""
    record[0], record[1], record[2], record[3] = values, 0, 0, 0


@helper
def _record_cell(record: IntArray, cell: int) -> None:
    """Add a cell to a technique's record, in the bitmask of the cell's band."""
    record[1 + cell // 27] |= 1 << (cell % 27)


@helper
def _apply_locked_candidates(grid: IntArray, record: IntArray) -> bool:
    """Apply one instance of locked candidates, and return whether there was one.

    If a box has a digit only where a line crosses it, the digit is removed from the rest of the
    line. The same holds with the box and the line swapped.
    """
    for first in range(0, len(_CROSSINGS), 15):
        shared = in_box = in_line = 0
        for index in range(first, first + 3):
            shared |= grid[_CROSSINGS[index]]
        for index in range(first + 3, first + 9):
            in_box |= grid[_CROSSINGS[index]]
            in_line |= grid[_CROSSINGS[index + 6]]
        # The digit must be absent from the rest of one house, and present in the rest of the other.
        locked = shared & (in_box ^ in_line)
        if locked:
            _start_record(record, locked & -locked)
            for index in range(first, first + 3):
                if grid[_CROSSINGS[index]] & record[0]:
                    _record_cell(record, _CROSSINGS[index])
            for index in range(first + 3, first + 15):
                grid[_CROSSINGS[index]] &= ~record[0]
            return True
    return False


@helper
def _apply_subset(
    grid: IntArray, record: IntArray, items: IntArray, view_start: int, size: int
) -> bool:
    """Find `size` items of one view that have only `size` places between them.

    Remove those places from the other items, and return whether anything was removed. `items` is
    filled with each item's places, as a bitmask.
    """
    eligible = 0  # A bitmask of the items with few enough places to be part of the subset.
    for item in range(9):
        places = 0
        for place in range(9):
            entry = _VIEWS[view_start + 9 * item + place]
            places |= ((grid[entry >> 4] >> (entry & 15)) & 1) << place
        items[item] = places
        eligible |= (0 < bit_count(places) <= size) << item
    chosen = eligible
    while chosen:
        if bit_count(chosen) == size:
            taken = others = 0
            for item in range(9):
                taken |= items[item] * ((chosen >> item) & 1)
                others |= items[item] * ((~chosen >> item) & 1)
            if bit_count(taken) == size and taken & others:
                _eliminate_for_subset(grid, record, view_start, chosen, taken)
                return True
        chosen = (chosen - 1) & eligible  # The next smaller subset of `eligible`.
    return False


@helper
def _eliminate_for_subset(
    grid: IntArray, record: IntArray, view_start: int, chosen: int, taken: int
) -> None:
    """Record the `chosen` items, and remove the `taken` places from all other items of the view."""
    _start_record(record, 0)
    for index in range(81):
        cell, bit = _VIEWS[view_start + index] >> 4, 1 << (_VIEWS[view_start + index] & 15)
        item, place = index // 9, index % 9
        if (taken >> place) & 1 and grid[cell] & bit:
            if (chosen >> item) & 1:
                record[0] |= bit
                _record_cell(record, cell)
            else:
                grid[cell] ^= bit


@helper
def _apply_wing(grid: IntArray, record: IntArray, size: int) -> bool:
    """Apply one XY-wing (`size` 2) or XYZ-wing (`size` 3), and return whether there was one.

    A pivot cell with `size` candidates sees two cells that have two candidates each, one of them in
    common. One cell of the wing must hold that digit, so it is removed from every cell that sees
    all the wing's cells that have it.
    """
    for pivot in range(81):
        # Multiplying by a condition makes each range empty when the condition is false.
        for index in range(20 * pivot, 20 * pivot + 20 * (bit_count(grid[pivot]) == size)):
            first = _PEERS[index]
            for earlier in range(20 * pivot, index * (bit_count(grid[first]) == 2)):
                second = _PEERS[earlier]
                common, either = grid[first] & grid[second], grid[first] | grid[second]
                is_wing = bit_count(grid[second]) == 2 and bit_count(common) == 1
                is_wing &= grid[pivot] == (either if size == 3 else either ^ common)
                if is_wing and _eliminate_from_common_peers(
                    grid, common, first, second, pivot if size == 3 else first
                ):
                    _start_record(record, common)
                    for cell in (pivot, first, second):
                        _record_cell(record, cell)
                    return True
    return False


@helper
def _eliminate_from_common_peers(
    grid: IntArray, bit: int, first: int, second: int, third: int
) -> bool:
    """Remove a candidate from every cell that sees all three cells. Return whether any had it."""
    found = False
    for index in range(20 * first, 20 * first + 20):
        cell = _PEERS[index]
        if grid[cell] & bit and _SEES[81 * cell + second] and _SEES[81 * cell + third]:
            grid[cell], found = grid[cell] ^ bit, True
    return found
